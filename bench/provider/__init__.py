"""A provider simulator on loopback. Its replies have the right form and no mathematics in them."""

from bench.provider.model import FAULTS, Act, Call, ToolCall
from bench.provider.simulator import Simulator

__all__ = ["FAULTS", "Act", "Call", "Simulator", "ToolCall"]
