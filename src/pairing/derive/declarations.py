"""What defines each curve. Every other constant is derived from these."""

from dataclasses import dataclass

Coefficients = tuple[int, ...]  # of an element of Fp or Fp2, lowest power first


@dataclass(frozen=True)
class Isogeny:
    """The curve y^2 = x^3 + a x + b and the constant z of an SSWU suite (RFC 9380, 8.8)."""

    a: Coefficients
    b: Coefficients
    z: Coefficients
    degree: int
    # Velu's map is followed by (x, y) -> (x / scale^2, y / scale^3).
    scale: int
    # The x of a kernel point. Without it, the kernel is the rational subgroup of that degree.
    kernel_x: Coefficients | None = None


@dataclass(frozen=True)
class Group:
    x: Coefficients
    y: Coefficients
    isogeny: Isogeny | None = None  # without one, hashing takes the Shallue-van de Woestijne map


@dataclass(frozen=True)
class Declaration:
    family: str
    seed: int
    b: int
    twist: str  # "m": the twist's b is b xi; "d": it is b / xi
    g1: Group
    g2: Group


CURVES = {
    # draft-irtf-cfrg-pairing-friendly-curves, section 4.2.1.
    "bls12_381": Declaration(
        family="bls12",
        seed=-(2**63 + 2**62 + 2**60 + 2**57 + 2**48 + 2**16),
        b=4,
        twist="m",
        g1=Group(
            x=(
                0x17F1D3A73197D7942695638C4FA9AC0FC3688C4F9774B905A14E3A3F171BAC586C55E83FF97A1AEFFB3AF00ADB22C6BB,
            ),
            y=(
                0x8B3F481E3AAA0F1A09E30ED741D8AE4FCF5E095D5D00AF600DB18CB2C04B3EDD03CC744A2888AE40CAA232946C5E7E1,
            ),
            isogeny=Isogeny(
                a=(
                    0x144698A3B8E9433D693A02C96D4982B0EA985383EE66A8D8E8981AEFD881AC98936F8DA0E0F97F5CF428082D584C1D,
                ),
                b=(
                    0x12E2908D11688030018B12E8753EEE3B2016C1F0F24F4070A0B9C14FCEF35EF55A23215A316CEAA5D1CC48E98E172BE0,
                ),
                z=(11,),
                degree=11,
                scale=11,
            ),
        ),
        g2=Group(
            x=(
                0x24AA2B2F08F0A91260805272DC51051C6E47AD4FA403B02B4510B647AE3D1770BAC0326A805BBEFD48056C8C121BDB8,
                0x13E02B6052719F607DACD3A088274F65596BD0D09920B61AB5DA61BBDC7F5049334CF11213945D57E5AC7D055D042B7E,
            ),
            y=(
                0xCE5D527727D6E118CC9CDC6DA2E351AADFD9BAA8CBDD3A76D429A695160D12C923AC9CC3BACA289E193548608B82801,
                0x606C4A02EA734CC32ACD2B02BC28B99CB3E287E85A763AF267492AB572E99AB3F370D275CEC1DA1AAA9075FF05F79BE,
            ),
            isogeny=Isogeny(
                a=(0, 240), b=(1012, 1012), z=(-2, -1), degree=3, scale=-3, kernel_x=(-6, 6)
            ),
        ),
    ),
    # The curve of Nogami et al. (Pairing 2008), with the generators of ate-pairing and mcl.
    "bn254": Declaration(
        family="bn",
        seed=-(2**62 + 2**55 + 1),
        b=2,
        twist="d",
        g1=Group(x=(-1,), y=(1,)),
        g2=Group(
            x=(
                0x1C2141648FED8BA0F2A3FEBE8B98509BF86398D1FD1050C88FC3D88BE3D15DB1,
                0x93772AA06EA4ACF488CE113F4A56AEB6C23264001C1501C1C59CD47FAAC6D0F,
            ),
            y=(
                0x1EB672F0D5335990C9B12F9839B1A8804393211B198237C5ACFC4D69D51186A0,
                0x118C5D037558E51EFDD3CF3530D8C5CB65C52F9CF639ED6D81DDC6C16B76EEC0,
            ),
        ),
    ),
}
