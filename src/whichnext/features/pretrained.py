"""Where a pretrained model's files come from: a folder, or the Hugging Face hub."""

import hashlib
from pathlib import Path

from whichnext.errors import InputError, import_extra


def model_file(model: str, names: tuple[str, ...], extra: str, advice: str) -> Path:
    """The first of `names` that the model has. Once it is downloaded, the network is not used."""
    folder = Path(model).expanduser()
    wanted = " or ".join(names)
    if folder.is_dir():
        for name in names:
            if (folder / name).is_file():
                return folder / name
        raise InputError(f"The model folder {model!r} has no {wanted}. {advice}")
    hub = import_extra("huggingface_hub", extra)
    try:
        for name in names:
            if isinstance(path := hub.try_to_load_from_cache(model, name), str):
                return Path(path)
        present = hub.list_repo_files(model)
        for name in names:
            if name in present:
                return Path(hub.hf_hub_download(model, name))
    except Exception as error:  # the hub passes on its HTTP client's errors, which share no base
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(
            f"The model {model!r} is not a folder, and could not be had from the Hugging Face hub "
            f"({reason}). Check its name and the network. {advice}"
        ) from error
    raise InputError(f"The model {model!r} has no {wanted}. {advice}")


def fingerprint(recipe: str, *files: Path) -> str:
    """Names a model by its content and by how it is run, so that a stale vector is never used."""
    digest = hashlib.sha256(recipe.encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]
