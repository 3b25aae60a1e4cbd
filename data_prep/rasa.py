"""Rasa's NLU training data: its intents' examples, and the same YAML with more of them."""

import copy
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.scalarstring import LiteralScalarString

from paraphrase_rl.data_prep.documents import Document
from paraphrase_rl.errors import UserError

SUFFIXES = (".yml", ".yaml")
_ITEM_INDENT = re.compile(r"^nlu:.*\n(?:\s*(?:#.*)?\n)*( *)(- +)", re.MULTILINE)


def _load(name: str, text: str) -> tuple[YAML, Any]:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 2**30
    yaml.explicit_start = bool(re.search(r"^---\s*$", text, re.MULTILINE))
    if item := _ITEM_INDENT.search(text):
        yaml.indent(sequence=len(item[1] + item[2]), offset=len(item[1]))
    try:
        return yaml, yaml.load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{name}, line {mark.line + 1}" if mark else name
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise UserError(f"{where}: not valid YAML ({cause})") from error


class Nlu:
    """Synonyms, regexes, lookups and everything outside `nlu` pass through."""

    def __init__(self, name: str, document: Document) -> None:
        self._name, self._document = name, document
        text = io.StringIO(document.text.removeprefix("\ufeff"), newline=None).read()
        self._yaml, self._data = _load(name, text)
        items = self._data.get("nlu") if isinstance(self._data, dict) else None
        if not isinstance(items, list):
            raise UserError(f"{name}: has no list under 'nlu', so it is not Rasa's NLU data")
        # By identity, since an alias may name one item twice.
        intents = {id(own): own for own in items if isinstance(own, dict) and "intent" in own}
        self._places = [(own, *found) for own in intents.values() for found in self._examples(own)]
        self.examples = [(text, str(intent["intent"])) for intent, text, _ in self._places]
        if not self.examples:
            raise UserError(f"{name}: no intent has an example")

    def _examples(self, intent: Any) -> Iterator[tuple[str, Any]]:
        """Each example's text, and its mapping if it has one."""
        examples = intent.get("examples") or ""
        if isinstance(examples, str):
            lines = (line.strip() for line in examples.splitlines())
            yield from ((line[1:].strip(), None) for line in lines if line.startswith("-"))
            return
        for item in examples if isinstance(examples, list) else [None]:
            if not isinstance(item, dict) or not isinstance(item.get("text"), str):
                raise UserError(
                    f"{self._name}, line {intent.lc.line + 1}: the examples of "
                    f"'{intent['intent']}' must be a block (examples: |), or a list in which each "
                    "has a 'text'"
                )
            yield item["text"].strip(), item

    def extended(self, added: Sequence[Sequence[str]]) -> bytes:
        """Each example's new texts go at the end of its intent, with its metadata."""
        for (intent, _, item), texts in zip(self._places, added, strict=True):
            if item is not None:
                for text in texts:
                    new = CommentedMap(copy.deepcopy(dict(item)))
                    new["text"] = LiteralScalarString(f"{text}\n")
                    intent["examples"].append(new)
            elif texts:
                old = intent["examples"]
                kept = old.rstrip("\n")
                lines = "".join(f"\n- {text}" for text in texts)
                intent["examples"] = block = LiteralScalarString(kept + lines + old[len(kept) :])
                if comment := getattr(old, "comment", None):
                    block.comment = comment
        document, out = self._document, io.StringIO(newline=self._document.newline)
        self._yaml.dump(self._data, out)
        mark = "\ufeff" * document.text.startswith("\ufeff")
        return (mark + out.getvalue()).encode(document.encoding)
