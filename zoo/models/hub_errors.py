"""What the Hub's refusals mean, and the way out of each."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import errors, get_token

from zoo.registry.errors import ZooError, first_line

LOG_IN = "Log in with `hf auth login`, or set HF_TOKEN."


def refusal(error: errors.HfHubHTTPError, repository: str, writing: bool) -> str:
    status = error.response.status_code
    if isinstance(error, errors.GatedRepoError):
        return f"{repository} is gated. Ask for access on its page on the Hub. {LOG_IN}"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{repository} has no such revision. Name one of its branches, tags or commits."
    if isinstance(error, errors.EntryNotFoundError):
        return f"{repository} is not a model of underwater-zoo: it lacks its config or its weights."
    # Without a token, the Hub also answers 401 for a repository that does not exist.
    if status == 401 and get_token():
        return f"The Hub does not accept your token, asked for {repository}. {LOG_IN}"
    if writing and status in (401, 403, 404):
        return (
            f"You may not write to {repository}. Check its owner's name, and use a token with "
            f"write access. {LOG_IN}"
        )
    if status in (401, 403, 404):
        return f"{repository} is not on the Hub, or is private. Check the name. {LOG_IN}"
    reason = error.server_message or error.response.reason_phrase
    return f"The Hub answered {status} ({reason}) for {repository}. Try again later."


@contextmanager
def explained(repository: str, writing: bool = False) -> Iterator[None]:
    try:
        yield
    except errors.HfHubHTTPError as error:
        raise ZooError(refusal(error, repository, writing)) from error
    except errors.HFValidationError as error:
        raise ZooError(first_line(error)) from error
    except ZooError:
        raise
    # The client's releases use different HTTP libraries, whose errors share no other base.
    except Exception as error:
        raise ZooError(
            f"The transfer of {repository} failed: {first_line(error).rstrip('.')}. "
            "Check the connection and the disk, and run the same command again."
        ) from error
