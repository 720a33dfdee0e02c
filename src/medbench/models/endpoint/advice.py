"""What to tell the user when a fault stops the run."""

from medbench.models.endpoint.address import Address
from medbench.models.endpoint.faults import Cause, Fault

_ADVICE = {
    Cause.KEY: "check the key in OPENAI_API_KEY",
    Cause.CREDIT: "the account has no credit; top it up",
    Cause.QUOTA: "the account is out of quota; check its credit and limits",
    Cause.MODEL: "check the name given to --model",
    Cause.PATH: "check --model and --base-url, which often ends in /v1 and gets /chat/completions added",
    Cause.PROXY: "check the proxy's user and password, or add the host to NO_PROXY",
    Cause.REDIRECT: "redirects are not followed; give the final address as --base-url",
    Cause.FORBIDDEN: "check OPENAI_API_KEY, and that it may use this model",
    Cause.THROTTLED: "the endpoint keeps throttling; check the account's rate limits, or try later",
    Cause.UNREACHABLE: "check --base-url, and that the server is running",
    Cause.DEADLINE: "check the server, or raise --timeout",
    Cause.PASSING: "requests keep failing; check the server, --base-url and --model",
    Cause.REJECTED: "requests keep being refused; check --model, --system and --extra-body",
}


def explain(model: str, address: Address, fault: Fault) -> str:
    advice = _ADVICE[fault.cause]
    if fault.cause is Cause.KEY and not address.has_credentials:
        advice = "no key was sent; set OPENAI_API_KEY"
    wait = f" (retry after {fault.retry_after:.0f} s)" if fault.retry_after else ""
    return f"cannot ask {model!r} at {address}: {address.redact(fault.detail).rstrip('.')}{wait}; {advice}"
