"""Uploading a saved parser to the Hub."""

from __future__ import annotations

from pathlib import Path

from huggingface_hub import HfApi, ModelCard

from graphparse.errors import GraphparseError
from graphparse.storage import MODEL_FILES

NAME_IN_CARD = "path/to/this-model"


def upload(
    folder: Path,
    repo_id: str,
    private: bool | None = None,
    token: str | None = None,
    license: str | None = None,
    overwrite: bool = False,
    commit_message: str = "Upload parser",
) -> str:
    """One commit, which also removes an earlier parser's files. `folder` is a scratch copy: its card is rewritten.

    A repository that already holds a model is replaced only with `overwrite`. `license` goes into the card's metadata.
    """
    api = HfApi(token=token)
    try:
        address = api.create_repo(repo_id, private=private, exist_ok=True)
        repo = api.model_info(address.repo_id)
        present = [file.rfilename for file in repo.siblings or ()]
        if "config.json" in present and not overwrite:
            raise GraphparseError(f"{address.repo_id} already holds a model; pass --overwrite to replace it")
        if private and repo.private is False:
            raise GraphparseError(f"{address.repo_id} already exists and is public; make it private first")
        if (readme := folder / "README.md").exists():
            card = ModelCard(readme.read_text(encoding="utf-8").replace(NAME_IN_CARD, address.repo_id))
            card.data["license"] = license or card.data.get("license")
            card.save(readme)
        stale = [name for name in present if name.split("/")[0] in MODEL_FILES and not (folder / name).exists()]
        api.upload_folder(
            repo_id=address.repo_id, folder_path=folder, commit_message=commit_message, delete_patterns=stale or None
        )
    except GraphparseError:
        raise
    except Exception as error:  # the client raises its own errors and those of its HTTP library
        cause = " ".join(str(error).split())
        raise GraphparseError(
            f"could not publish {repo_id} ({cause}). Check the name and the network, and run `hf auth login`."
        ) from error
    return str(address)
