"""What the adapters share for frameworks that have message classes of their own.

Such a framework turns a provider's reply into its classes, and its classes into the next request.
An adapter goes the other way on both sides, so the log holds what the provider wrote and reads.
"""

CHAT, RESPONSES, ANTHROPIC, GEMINI = "openai-chat", "openai-responses", "anthropic", "gemini"
