"""`NAME[:variant,...]` and `a.b=value` overrides to a checked config."""

import ast
import difflib
import importlib
import inspect
import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from paraphrase_rl import files
from paraphrase_rl.configs import checks
from paraphrase_rl.errors import UserError

BUNDLED = ("general", "detector", "quora", "twitter", "dpil", "qqp", "mrpc", "demo")


def flatten(config: Any, prefix: str = "") -> dict[str, Any]:
    """A config, or its stored form, as dotted names to values."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict | ConfigDict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = tuple(value) if isinstance(value, list) else value
    return flat


def from_stored(stored: Mapping[str, Any]) -> ConfigDict:
    """A config from its JSON form, over today's defaults for any field that it lacks."""
    config = checks.defaults(stored["task"], stored["model"].get("name", ""))
    if len(config.model) == 1:
        config.model = stored["model"]
    known = flatten(config)
    config.update_from_flattened_dict({k: v for k, v in flatten(stored).items() if k in known})
    return config


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _parse(name: str, text: str, current: Any) -> Any:
    if isinstance(current, str):
        return text
    if isinstance(current, tuple):
        items = (item.strip() for item in text.strip("()[] ").split(","))
        literal = _literal(text)
        if isinstance(literal, tuple | list):
            return tuple(literal)
        return tuple(_literal(item) for item in items if item)
    if isinstance(current, bool):
        if text.lower() in ("true", "false", "1", "0", "yes", "no"):
            return text.lower() in ("true", "1", "yes")
        raise UserError(f"config.{name} must be true or false, not '{text}'")
    value = _literal(text)
    if type(value) in (int, float) and (isinstance(current, float) or float(value).is_integer()):
        return type(current)(value)
    kind = "a number" if isinstance(current, float) else "a whole number"
    raise UserError(f"config.{name} must be {kind}, not '{text}'")


def override(config: ConfigDict, overrides: Mapping[str, Any]) -> None:
    """Sets dotted fields. Text is parsed as the type of the field that it replaces."""
    flat = flatten(config)
    for name, value in overrides.items():
        if name not in flat:
            close = difflib.get_close_matches(name, flat, 1)
            hint = f"did you mean config.{close[0]}?" if close else "see docs/configs.md"
            raise UserError(f"config.{name} is not a field of this config; {hint}")
        parsed = _parse(name, value, flat[name]) if isinstance(value, str) else value
        try:
            config.update_from_flattened_dict({name: parsed})
        except TypeError as error:
            raise UserError(f"config.{name} must be like {flat[name]!r}, not {value!r}") from error


def split_spec(spec: str) -> tuple[str, str]:
    """The name or path, and the variants."""
    name, _, variants = spec.rpartition(":")
    return (name, variants) if name and not Path(spec).is_file() else (spec, "")


def read(spec: str) -> ConfigDict:
    name, variants = split_spec(spec)
    if name in BUNDLED:
        return importlib.import_module(f"paraphrase_rl.configs.{name}").get_config(variants)
    if not Path(name).is_file():
        raise UserError(f"no config '{name}': give a file, or one of {', '.join(BUNDLED)}")
    if name.endswith(".json") and not variants:
        try:
            return from_stored(files.read_json(Path(name))["config"])
        except (KeyError, TypeError) as error:
            raise UserError(f"{name}: not the model.json of a run") from error
    try:
        get_config = runpy.run_path(name)["get_config"]
        config = get_config(variants) if inspect.signature(get_config).parameters else get_config()
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"{name}: get_config failed: {type(error).__name__}: {error}") from error
    if variants and not inspect.signature(get_config).parameters:
        raise UserError(f"{name}: its get_config takes no variants")
    if not isinstance(config, ConfigDict):
        raise UserError(f"{name}: get_config must return an ml_collections.ConfigDict")
    return config


def checked(config: ConfigDict, overrides: Mapping[str, Any]) -> ConfigDict:
    override(config, overrides)
    checks.validate(flatten(config), flatten(checks.defaults_for(config)))
    return config.lock()


def load(spec: str, overrides: Mapping[str, Any] | None = None) -> ConfigDict:
    return checked(read(spec), overrides or {})
