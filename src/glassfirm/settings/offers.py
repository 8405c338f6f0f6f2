"""The models to suggest to a person who has chosen none."""

import os

from glassfirm.settings.schema import CONFIG

OFFERS = {
    "anthropic:claude-sonnet-5-6": ("ANTHROPIC_API_KEY",),
    "openai:gpt-6.2-sol": ("OPENAI_API_KEY",),
    "google:gemini-3.8-flash": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "deepseek:deepseek-v4-pro": ("DEEPSEEK_API_KEY",),
}
"""The model to suggest for each provider, and the variables that may hold its key."""

NO_MODEL = "\n".join(
    [
        "No model is set. Name one, with its provider's key:",
        *(f"  export GLASSFIRM_MODEL={model} {keys[0]}=..." for model, keys in OFFERS.items()),
        "or use any OpenAI-compatible server (add GLASSFIRM_API_KEY if it needs a key):",
        "  export GLASSFIRM_MODEL=NAME GLASSFIRM_BASE_URL=http://localhost:11434/v1",
        f'To keep the choice, put model = "..." in {CONFIG} in the data folder.',
        "`glassfirm demo` needs no model.",
    ]
)


def offered_models() -> list[str]:
    """A model for each provider whose usual key variable is set."""
    return [
        model
        for model, variables in OFFERS.items()
        if any(os.environ.get(variable, "").strip() for variable in variables)
    ]
