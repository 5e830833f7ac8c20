"""Hugging Face models in this process. torch and transformers load when one is first called."""

from hermes_agent.models.local.chat import LocalChatModel, LocalSource

__all__ = ["LocalChatModel", "LocalSource"]
