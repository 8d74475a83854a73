"""The optional Attempt router. Only asking for one imports torch."""

from importlib.util import find_spec

from trident_core.domain.errors import TridentError
from trident_core.inference.bundle import Bundle
from trident_core.inference.scorer import AttemptJudge, Scorer

NEEDS_EXTRA = 'The router needs the routing extra: pip install ".[route]"'


def router_available() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers", "bitsandbytes", "accelerate"))


def load_router(model: str) -> AttemptJudge:
    if not router_available():
        raise TridentError(NEEDS_EXTRA)
    from trident_core.routing.router import Router

    return Router(model)


def load_scorer(bundle: Bundle, router: str | None = None, gpu: bool = False) -> Scorer:
    return Scorer(bundle, load_router(router) if router else None, gpu)


def download_model(name: str) -> str:
    """Fetches a public model because the user asked to. No post is involved."""
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise TridentError(NEEDS_EXTRA) from None
    try:
        return snapshot_download(
            name, allow_patterns=["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
        )
    except Exception as error:  # the hub client raises its HTTP library's errors too
        raise TridentError(f"{name} could not be downloaded ({type(error).__name__}).") from None
