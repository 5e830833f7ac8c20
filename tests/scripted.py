"""A translator, its checker and a prover behind one scripted endpoint."""

import itertools

from hermes_agent import HermesReasoner, ModelConfig

ROLES = {"State a step": "translate", "Say in plain": "back", "Here is a step": "compare", "Prove this": "prove"}


def fenced(code):
    return f"```lean4\n{code}\n```"


def stated(signature):
    return fenced(f"theorem step {signature} := by sorry")


class Models:
    """Each role's replies come in turn, and its last one repeats. `asked` has the messages that each was sent."""

    def __init__(self, endpoint, **replies):
        replies = {"back": "It states a claim.", "compare": "SAME", "prove": "I give up.", **replies}
        listed = {role: given if isinstance(given, list) else [given] for role, given in replies.items()}
        self.replies = {role: itertools.chain(given, itertools.repeat(given[-1])) for role, given in listed.items()}
        self.asked = {role: [] for role in ROLES.values()}
        self.endpoint, endpoint.replies = endpoint, [self.reply]

    def reply(self, body):
        opening = body["messages"][0]["content"]
        role = next(role for start, role in ROLES.items() if opening.startswith(start))
        self.asked[role].append("\n".join(message["content"] for message in body["messages"]))
        reply = next(self.replies[role])
        return reply(body) if callable(reply) else reply

    def config(self, **fields):
        return ModelConfig(**{"model_path": "m", "base_url": self.endpoint.url, "pass_k": 2, **fields})

    def tool(self, scheduler, prover=False, **settings):
        return HermesReasoner(scheduler, self.config(), self.config() if prover else None, **settings)
