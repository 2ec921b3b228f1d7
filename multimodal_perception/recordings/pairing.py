"""Pairs the files of a folder by their names."""

from collections import Counter, defaultdict
from pathlib import Path

from multimodal_perception.recordings.folders import composed, folded
from multimodal_perception.recordings.media import KINDS


def paired(folder: Path, media: list[Path]) -> dict[str, dict[str, Path]] | None:
    """The files of each episode, by its name and their kind; or None if nothing pairs them.

    Such as pictures/cup1.png with sounds/cup1.wav; or, where names repeat, cup/1.png with cup/1.wav.
    """
    formats: dict[tuple[Path, str], Path] = {}
    for file in sorted(media, key=lambda file: list(KINDS).index(file.suffix.lower())):
        formats.setdefault((file.with_suffix(""), kind_of(file)), file)  # Of cup1.jpg and cup1.heic, one is enough.
    media = sorted(formats.values())
    for depth in range(1, 1 + max(len(file.relative_to(folder).parts) for file in media)):
        names = {file: composed("/".join(file.with_suffix("").parts[-depth:])) for file in media}
        # Letter case counts only where it tells two files of one kind apart, as in A.png and a.png.
        kinds = Counter((folded(name), kind_of(file)) for file, name in names.items())
        cased = {name for (name, _), count in kinds.items() if count > 1}
        groups: dict[str, dict[str, Path]] = defaultdict(dict)
        for file, name in names.items():
            groups[name if folded(name) in cased else folded(name)][kind_of(file)] = file
        if sum(map(len, groups.values())) == len(media):
            return None if len(groups) == len(media) and len(set(map(kind_of, media))) > 1 else groups
    return None


def kind_of(file: Path) -> str:
    return KINDS[file.suffix.lower()][0]
