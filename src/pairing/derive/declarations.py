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
            x=(0x17f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb,),
            y=(0x8b3f481e3aaa0f1a09e30ed741d8ae4fcf5e095d5d00af600db18cb2c04b3edd03cc744a2888ae40caa232946c5e7e1,),
            isogeny=Isogeny(
                a=(0x144698a3b8e9433d693a02c96d4982b0ea985383ee66a8d8e8981aefd881ac98936f8da0e0f97f5cf428082d584c1d,),
                b=(0x12e2908d11688030018b12e8753eee3b2016c1f0f24f4070a0b9c14fcef35ef55a23215a316ceaa5d1cc48e98e172be0,),
                z=(11,),
                degree=11,
                scale=11,
            ),
        ),
        g2=Group(
            x=(0x24aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8, 0x13e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e),
            y=(0xce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a76d429a695160d12c923ac9cc3baca289e193548608b82801, 0x606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af267492ab572e99ab3f370d275cec1da1aaa9075ff05f79be),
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
            x=(0x1c2141648fed8ba0f2a3febe8b98509bf86398d1fd1050c88fc3d88be3d15db1, 0x93772aa06ea4acf488ce113f4a56aeb6c23264001c1501c1c59cd47faac6d0f),
            y=(0x1eb672f0d5335990c9b12f9839b1a8804393211b198237c5acfc4d69d51186a0, 0x118c5d037558e51efdd3cf3530d8c5cb65c52f9cf639ed6d81ddc6c16b76eec0),
        ),
    ),
}
