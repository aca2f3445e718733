"""What defines each curve. Every other constant is derived from these."""

from dataclasses import dataclass

from families import Parameters, bls12, bls24, bn, kss18, mnt6, tate

Coefficients = tuple[int, ...]  # of an element of a field, as algebra.Field lists them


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
    # Where no generator is published, it is the hash of GENERATOR_LABEL. With `first_point`, it is
    # the cofactor times the first point with x = n or x = n + u, n = 1, 2, ..., and sgn0(y) = 0.
    x: Coefficients | None = None
    y: Coefficients | None = None
    isogeny: Isogeny | None = None  # without one, hashing takes the Shallue-van de Woestijne map
    first_point: bool = False


@dataclass(frozen=True)
class Declaration:
    numbers: Parameters
    b: int
    # With w^6 or w^2 equal to xi: "m" if the twist has a w^4 and b w^6, and "d" if it has b / xi.
    twist: str
    g1: Group
    g2: Group
    security: int = 128  # RFC 9380's k. Hashing takes SHA-256 for 128 and SHA-512 for 192.
    a: int = 0


GENERATOR_LABEL = b"generator"
GENERATOR_DOMAIN = "cpabe/1/generator/{curve}/{group}"

CURVES = {
    # draft-irtf-cfrg-pairing-friendly-curves, section 4.2.1.
    "bls12_381": Declaration(
        numbers=bls12(-(2**63 + 2**62 + 2**60 + 2**57 + 2**48 + 2**16)),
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
        numbers=bn(-(2**62 + 2**55 + 1)),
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
    # Barbulescu and Duquesne's seed (J. Cryptology 32), with b = 4.
    "bls12_461": Declaration(
        numbers=bls12(-(2**77) + 2**50 + 2**33),
        b=4,
        twist="m",
        g1=Group(),
        g2=Group(),
    ),
    # The seeds and the generators of these two are RELIC's B24_P509 and K18_P638.
    "bls24_509": Declaration(
        numbers=bls24(-(2**51) - 2**28 + 2**11 - 1),
        b=1,
        twist="d",
        g1=Group(
            x=(
                0x118F08CEC4C82DCAA9C240B50EC60AAFF53DA181ABB24F4F1BB96C09C696DA1FFB1794746CF9A0582E5ED2ECB5689C3D57A6140EE29D099619C455279C82E2D3,
            ),
            y=(
                0x86B48A4539E514DBD0754CFE03DDD7A76F9B894AF4F84F523D34D14880E62B69E0BF48700BE85CF53E15BA009DF292E06F4512EB44EB6D3C8BE9388E23BED96,
            ),
        ),
        g2=Group(
            x=(
                0x927879267500F31E123685DFE56521992D6D0EEDE96F7EFA385466503C9AC6BB88BA1FA43B53E8B98E9E7834FEB83E1854EF3DC869FC9D41939FF7A1A3B90BB,
                0x11382FDD19D128C8C8C5CEE368EF3897D40035D21BC430B57262479DC3EA06277C7680ACE462DC3780E9140845D431E550106F15748785D7796A1063CFF2CA7F,
                0x122DBC587BBF831B166C137A1D87A5B3236F3A14022BBF90CA7ED890D3FD516E5B5196C7CBB4D77F10CEB26E17A6C9B6BB259BDB5DCCF3A5C4BD8CDA65154E75,
                0xEFF036115647BC93867F07AF4B118021E1A6F14B13133571643B1066E1528811644E97E22CC6B9DA44B6BBA7D573230E4744D30AA22DD5C826606F4770590B2,
            ),
            y=(
                0x83EEC575FAACA96314A20B6F0304968DDB92C3E2547797B366A74C633C9D35BC52CA825CB1F026E5EA2F022DB7D391CF0EEEBDE10BE091BB957691D86FCF59C,
                0xE2D3654331C73F199D85B944ABA15483C7AF9777AA75EB71883281CCB50B06C87CDB93717BE728509DBC323191747996D4373E80C9A86E84BD094D3F07A6222,
                0x2524E0F4325868A6DDCA6AD2BBAB86DE591215578610D034C30474ED2EF75C8A24B6C1FA06796BFF421FFBB99039AC007977B29C657836FE0560A5377FFBF9F,
                0xEA98163611E033550F5221EECC454CB6AD046BD547C25D4B75ADA44137C794B8A9B2F2D908C573EA3568FC3467C28960FAB660E49DF297363F3DCA0C7E1D77B,
            ),
        ),
        security=192,
    ),
    "kss18_638": Declaration(
        numbers=kss18(2**80 + 2**77 + 2**76 - 2**61 - 2**53 - 2**14, u_cubed=3, xi=(8, 1)),
        b=6,
        twist="m",
        g1=Group(
            x=(
                0x2D2158F08DADC234929DFB876FDE4203FE3702DC95F373C9B0A8F5EC84559F2AEC42DB7AF71FB2409423A237E664EF28E005D8477B1860DF8426034DAB516CCFBFC76223609318EADE2A00B21B746E2C,
            ),
            y=(
                0x1AD0E6C8D2F8B84E81E17D20277BFF5E7784849B6B3F570F6CB7DDD7BB51E680A9B01A9E2CBF87B7D1CA40F3F9DB65DCDD485800C7D6BCE6F11F85F4FC91381A1F6FF721BE1FA7DC73B1452EC9E067C1,
            ),
        ),
        g2=Group(
            x=(
                0x190CA4C3742BC18984EF7233FFC5C472E75224DD809610572F31856CBB7558860969792C3A8C9446776D457E4A6BBE54D31778C83807F13792AD3DA6E1BB6368EDE4EB477480489B62C584E054D605D6,
                0x91FBBC70A6B3B535966FDE55003C9361698CA2D7B2A37A7B463020D482EB2F79A22852DD2D22A22E715B8239BBC96B934E2D8EC5DADD8787581505B95A00F53246C477C08E227762CFF28D11B6E231A,
                0x18E6B3B691BDE40E10047884C81949EC6ECD1A57C3E7C2AE0CD61F27EA3CF124744F51E3701A991292B80FB4A244CB7D8B7F489477E33404BE2E7350D8BC1DC64EAC44342A16F62274BAE5B508168536,
            ),
            y=(
                0x1AD91EDBA8E17771FDB1642D032D2D4DA22CE1DDE103D931103E11E90F2BA16681D0CF10DCD1E2850C0A4CD5089EEF0F97263975C010C1218282D9480E71E50185FC1AE89C45E7204CD5A9901D164EDC,
                0x1816541B49022D5CC2083B435671DC75D1B4AF689CB16D40DC5EF107AE59890482B5403326B81F2F2F0041AE4E50594183153E5594C91FC6DC9F009495717FC39312C05BF28969922A0DBC0FAF7BD462,
                0x1B5D53508B5C4B3044EA882874D0743C38CA445ED36A84F353AF4EA0291E81E3618B8E515C63E122D181F376035A13403DD1F5D14BCB2726434EA2512A842F334D9928D2BA65F3FEA3A858FC231F1E66,
            ),
        ),
        security=192,
    ),
    # Those of Scott, "On the efficient implementation of pairing-based protocols". The paper gives
    # their sizes, and MIRACL, which it cites, gives these numbers.
    "kss18_511": Declaration(
        numbers=kss18(0x15000000007004210, u_cubed=-2, xi=(0, 1)),
        b=2,
        twist="d",
        g1=Group(first_point=True),
        g2=Group(first_point=True),
        security=192,
    ),
    "bls24_637": Declaration(
        numbers=bls24(0xE000000000058400),
        b=6,
        twist="d",
        g1=Group(first_point=True),
        g2=Group(first_point=True),
        security=192,
    ),
    "cp_80": Declaration(
        numbers=tate(
            p=0x8D5006492B424C09D2FEBE717EE382A57EBE3A352FC383E1AC79F21DDB43706CFB192333A7E9CF644636332E83D90A1E56EFBAE8715AA07883483F8267E80ED3,
            r=2**159 + 2**17 + 1,
            trace=0x17C666113EE993E8ACB114FFD000000000005F19C7D1C7C8CD75DA95AD6169FFA,
        ),
        a=-3,
        b=0x609993837367998001C95B87A6BA872135E26906DB4C192D6E038486177A3EDF6C50B9BB20DF881F2BD05842F598F3E037B362DBF89F0A62E5871D41D951BF8E,
        twist="m",
        g1=Group(first_point=True),
        g2=Group(first_point=True),
    ),
    "mnt_80": Declaration(
        numbers=mnt6(-0xD285DA0CFEF02F06F812, u_cubed=3, xi=2),
        a=-3,
        b=0x77479D33943B5B1F590B54258B72F316B3261D45,
        twist="m",
        g1=Group(first_point=True),
        g2=Group(first_point=True),
    ),
    # PBC's param/a.param, which Bethencourt's toolkit and Anh et al. use.
    "type_a": Declaration(
        numbers=tate(
            p=0xA7A73868E95FBA886EDEF8CE96E7217E364BB946F5ED839628D1F80010940622A7AFDAF9B049744A459E54DAB7BA5BE92539E8FF9B4F30A3CF6230C28E284D97,
            r=2**159 + 2**107 + 1,
            trace=0,
        ),
        a=1,
        b=0,
        twist="m",
        g1=Group(first_point=True),
        g2=Group(first_point=True),
    ),
}
