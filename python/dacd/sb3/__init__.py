"""Connects Stable-Baselines3 to a run: `model.learn(steps, callback=Callback(run))`."""

from dacd.sb3.callback import Callback
from dacd.sb3.settings import Setting, attribute

__all__ = ["Callback", "Setting", "attribute"]
