"""The bytes of a curve's kernels, as the assembler and the linker leave them."""

from dataclasses import dataclass, replace

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from prove import UnprovedError


@dataclass(frozen=True)
class Section:
    start: int
    content: bytes
    is_code: bool

    def holds(self, address, size):
        return self.start <= address <= self.start + len(self.content) - size


@dataclass(frozen=True)
class Image:
    sections: tuple[Section, ...]  # Only those that cannot be written to.
    exported: dict[str, int]

    @staticmethod
    def read(path):
        with path.open("rb") as file:
            elf = ELFFile(file)
            sections = tuple(
                Section(each["sh_addr"], each.data(), each.name == ".text")
                for each in elf.iter_sections()
                if each.name in (".text", ".rodata") and not each["sh_flags"] & SH_FLAGS.SHF_WRITE
            )
            addresses = symbols_of(elf)
        # The linker makes hidden symbols local, so only the object file tells which are exported.
        with path.with_suffix(".o").open("rb") as file:
            names = symbols_of(ELFFile(file), lambda binding: binding != "STB_LOCAL")
        return Image(sections, {name: addresses[name] for name in names})

    def code_at(self, address, longest):
        for section in self.sections:
            if section.is_code and section.holds(address, 1):
                return section.content[address - section.start :][:longest]
        raise UnprovedError(f"there is no code at {address:#x}")

    def constant_at(self, address):
        for section in self.sections:
            if section.holds(address, 8):
                at = address - section.start
                return int.from_bytes(section.content[at : at + 8], "little")
        raise UnprovedError(f"there is no constant at {address:#x}")

    def patched(self, address, patch):
        def patch_section(section):
            if not section.holds(address, len(patch)):
                return section
            old, at = section.content, address - section.start
            return replace(section, content=old[:at] + patch + old[at + len(patch) :])

        return replace(self, sections=tuple(map(patch_section, self.sections)))


def symbols_of(elf, wanted=lambda _binding: True):
    symbols = elf.get_section_by_name(".symtab").iter_symbols()
    return {each.name: each["st_value"] for each in symbols if wanted(each["st_info"]["bind"])}
