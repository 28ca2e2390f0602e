#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Check that folders and modules depend on each other one way, by includes and by symbols.

usage: layers.py TOP MODULE_OBJECTS COMMAND_OBJECTS
MODULE_OBJECTS has the layout of TOP, and COMMAND_OBJECTS that of TOP/tools/ibmpath.
"""
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator, NamedTuple

CORE = 'mpath'
COMMAND = 'ibmpath'
# The modules that each part may use.
BELOW: dict[str, list[str]] = {
    CORE: [],
    'mpath_scsi': [CORE],
    'mpath_srp': [CORE, 'mpath_scsi'],
    'mpath_iser': [CORE, 'mpath_scsi'],
    COMMAND: [],
}
# The one folder outside the core that may include the core's own headers.
RECOVERY = ('mpath_scsi', 'recovery')
# Whose headers are in each folder of include/. They rank below all of that module's folders.
PUBLIC_HEADERS = {'rdma': CORE, 'scsi': 'mpath_scsi'}
PUBLIC = -1

PER_MODULE = re.compile(r'__|(init|cleanup)_module$')
ORDER = re.compile(r'^# Folders, lowest first:(.*)$', re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


class Place(NamedTuple):
    part: str
    folder: str
    rank: int

    def __str__(self) -> str:
        return f'{self.part}/{self.folder}'


def objection(user: Place, used: Place) -> str:
    """Why the one may not use the other, or nothing if it may."""
    if user.part == used.part:
        return f'{used} is above {user}' if used.rank > user.rank else ''
    if used.part in BELOW[user.part] or (user.part == COMMAND and used.rank == PUBLIC):
        return ''
    return f'{user.part} may not use {used.part}'


def include_objection(user: Place, used: Place) -> str:
    if used.part == CORE != user.part and used.rank != PUBLIC and user[:2] != RECOVERY:
        return f"only {'/'.join(RECOVERY)} may include the core's own headers"
    return objection(user, used)


def global_symbols(path: Path) -> Iterator[tuple[str, bool]]:
    """Each name in an object file, and whether it is defined there."""
    for line in subprocess.check_output(['nm', '-gP', path], text=True).splitlines():
        name, kind = line.split()[:2]
        yield name, kind not in 'Uvw'


class Tree:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.places: dict[Path, Place] = {}
        self.roots: dict[str, Path] = {}
        self.objects: dict[Path, Path] = {}
        self.findings: list[str] = []

    def report(self, file: Path, text: str, line: int = 0) -> None:
        self.findings.append(f"{file.relative_to(self.top)}{f':{line}' if line else ''}: {text}")

    def add_part(self, makefile: Path, objects: Path) -> None:
        root = makefile.parent
        order = ORDER.search(makefile.read_text())
        if root.name not in BELOW:
            return self.report(makefile, 'scripts/layers.py does not know this module')
        if not order:
            return self.report(makefile, "no line '# Folders, lowest first: ...'")
        folders = order[1].split()
        self.roots[root.name] = root
        for name in folders:
            if not (root / name).is_dir() or folders.count(name) > 1:
                self.report(makefile, f'the folder {name} does not exist, or is named twice')

        for file in sorted(root.rglob('*.[ch]')):
            inside = file.relative_to(root)
            folder = inside.parts[0] if inside.parent.name else ''
            if 'tests' in inside.parts or file.name.endswith('.mod.c') or file.name[0] == '.':
                continue
            if folder and folder not in folders:
                self.report(file, f"{makefile.name}'s line of folders does not name {folder}")
                continue
            rank = folders.index(folder) if folder else max(len(folders) - 1, 0)
            self.places[file] = Place(root.name, folder, rank)
            if file.suffix == '.c':
                self.objects[file] = objects / inside.with_suffix('.o')

    def add_public_headers(self) -> None:
        for folder, part in PUBLIC_HEADERS.items():
            for file in sorted((self.top / 'include' / folder).glob('*.h')):
                self.places[file] = Place(part, f'include/{folder}', PUBLIC)

    def check_include(self, file: Path, quoted: bool, name: str) -> str:
        user = self.places[file]
        search = [file.parent] if quoted else []
        search += [self.roots.get(user.part, self.top), self.top / 'include']
        for header in ((each / name).resolve() for each in search):
            if header in self.places:
                return include_objection(user, self.places[header])
            if header.is_file():
                return 'it is in none of the named folders'
        return 'there is no such file' if quoted else ''

    def check_includes(self) -> None:
        for file in self.places:
            for number, line in enumerate(file.read_text().split('\n'), 1):
                found = INCLUDE.match(line)
                if found and (why := self.check_include(file, found[1] == '"', found[2])):
                    self.report(file, f'includes {found[2]}, but {why}', number)

    def check_symbols(self) -> None:
        definitions: dict[str, list[Place]] = {}
        uses: list[tuple[Path, str]] = []
        for file, path in self.objects.items():
            if not path.is_file():
                self.report(file, f'its symbols cannot be checked: there is no {path}')
                continue
            for name, is_defined in global_symbols(path):
                if not is_defined:
                    uses.append((file, name))
                    continue
                place = self.places[file]
                # A module's own name would silently stand in for the core's export.
                for other in definitions.get(name, []):
                    if COMMAND not in (place.part, other.part) and not PER_MODULE.match(name):
                        self.report(file, f'defines {name}, and so does {other}')
                definitions.setdefault(name, []).append(place)

        for file, name in uses:
            user = self.places[file]
            # The command and the kernel are linked apart.
            places = [each for each in definitions.get(name, [])
                      if (each.part == COMMAND) == (user.part == COMMAND)]
            objections = [objection(user, each) for each in places]
            if objections and all(objections):
                self.report(file, f'uses the symbol {name}, but {objections[0]}')


def main() -> int:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    top, module_objects, command_objects = (Path(each).resolve() for each in sys.argv[1:])
    tree = Tree(top)
    for kbuild in sorted(top.glob('drivers/infiniband/ulp/*/Kbuild')):
        tree.add_part(kbuild, module_objects / kbuild.parent.relative_to(top))
    tree.add_part(top / 'tools/ibmpath/Makefile', command_objects)
    tree.add_public_headers()
    tree.check_includes()
    tree.check_symbols()
    for finding in tree.findings:
        print(finding)
    return bool(tree.findings)


if __name__ == '__main__':
    sys.exit(main())
