"""What a request cost: the provider's count or an estimate, at the person's price or the list's."""

from glassfirm.models.endpoints import Endpoint
from glassfirm.models.tokens import estimate_request, estimate_tokens
from glassfirm.models.types import Conversation, Tokens
from glassfirm.records.usage import Usage
from glassfirm.settings import Price

_PRICED_AS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "azure-responses": "azure",
    "google-cloud": "google",
    "bedrock": "aws",
    "xai": "x-ai",
}


def usage_of(
    endpoint: Endpoint, conversation: Conversation, counted: Tokens | None, written: str
) -> Usage:
    counted = counted or Tokens()
    tokens = Tokens(
        input=counted.input or estimate_request(conversation),
        output=counted.output or estimate_tokens(written),
        cached=min(counted.cached, counted.input),
        cache_written=counted.cache_written,
    )
    cost = cost_of(endpoint, tokens)
    return Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cached_tokens=tokens.cached,
        model_calls=1,
        known_cost_usd=cost or 0.0,
        cost_usd=cost,
        estimated=(tokens.input, tokens.output) != (counted.input, counted.output),
    )


def cost_of(endpoint: Endpoint, tokens: Tokens) -> float | None:
    if endpoint.price:
        return _at(endpoint.price, tokens)
    if not endpoint.listed:
        return None
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.cache_written,
    )
    try:
        found = genai_prices.calc_price(usage, endpoint.model, provider_id=_seller(endpoint))
    except (LookupError, ValueError):
        return None
    # The list has entries without figures, which add up to zero.
    return float(found.total_price) or None


def listed_window(endpoint: Endpoint) -> int | None:
    if not endpoint.listed:
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(endpoint.model, None, _seller(endpoint), None)
    except LookupError:
        return None
    return model.context_window


def _seller(endpoint: Endpoint) -> str:
    return _PRICED_AS.get(endpoint.provider, endpoint.provider)


def _at(price: Price, tokens: Tokens) -> float:
    cached = price.input if price.cached is None else price.cached
    fresh = tokens.input - tokens.cached
    return (fresh * price.input + tokens.cached * cached + tokens.output * price.output) / 1e6
