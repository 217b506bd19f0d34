"""A plugin's table of methods, and its answers to the host's three calls."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NoReturn, TypeVar

import numpy as np

from lurie._command import unescape
from lurie.plugin._messages import messages
from lurie.plugin._problem import Callbacks, Problem, use_float64
from lurie.plugin._server import serve

Function = TypeVar("Function", bound=Callable[..., Any])
Limit = float | str | None  # a number, or an expression in other parameters


@dataclass(frozen=True)
class Param:
    """A parameter. lurie parses and checks its value, and reads the file if it names one."""

    help: str = ""
    default: Limit = None
    type: Literal["number", "whole", "wholes", "numbers", "text", "mdp_file", "table_file", "arrays_file"] = "number"
    choices: Sequence[str] = ()  # if given, the value is one of these words
    optional: bool = False  # it is None if left out
    # What it means to lurie, if its name is not the usual one.
    role: Literal["n", "m", "L", "class", "sigma2", "alpha", "epoch", "rescale", "prior", "none"] | None = None
    above: Limit = None
    at_least: Limit = None
    below: Limit = None
    at_most: Limit = None

    def message(self, name: str) -> Any:
        texts = {field: getattr(self, field) for field in ["default", "above", "at_least", "below", "at_most"]}
        return messages.Param(
            name=name,
            type="TYPE_CHOICE" if self.choices else f"TYPE_{self.type.upper()}",
            help=self.help,
            role=self.role,
            optional=self.optional,
            choices=self.choices,
            **{field: str(text) for field, text in texts.items() if text is not None},
        )

    def read(self, value: Any, exact: bool) -> Any:
        match "text" if self.choices else self.type:
            case "number":
                return Fraction(value.text) if exact else float(Fraction(value.text))
            case "whole":
                return int(value.text)
            case "numbers":
                return [Fraction(text) if exact else float(Fraction(text)) for text in value.text.split(",")]
            case "wholes":
                return list(value.wholes)
            case "table_file":
                return {column.name: np.array(column.text or column.numbers) for column in value.table.columns}
            case "arrays_file":
                return {entry.name: entry.text or as_array(entry.array) for entry in value.arrays.entries}
            case "mdp_file":
                return value.mdp
        return value.text


def as_array(message: Any) -> Any:
    return np.array(message.data).reshape(tuple(message.shape))


@dataclass(frozen=True)
class Offer:
    kind: str
    params: dict[str, Param]  # by the name of the function's argument
    function: Callable[..., Any]

    def info(self, name: str) -> Any:
        summary, _, rule = (inspect.getdoc(self.function) or "").partition("\n")
        params = [param.message(unescape(argument)) for argument, param in self.params.items()]
        return messages.MethodInfo(name=name, kind=self.kind, summary=summary, rule=rule.strip(), params=params)

    def describe(self, values: Any) -> Any:
        given, exact = {value.name: value for value in values}, self.kind == "first-order"
        arguments = {
            argument: param.read(given[unescape(argument)], exact) if unescape(argument) in given else None
            for argument, param in self.params.items()
        }
        return self.function(**arguments)


class Plugin:
    """Some methods under one name. Making one switches JAX to float64, so do that before making any JAX array.

    Each decorator takes a Param for each argument of a function. The function's name is the method's, with - for _.
    The first line of its docstring is the summary, and the rest is the rule that `lurie describe` shows.
    """

    def __init__(self, name: str, version: str = "0.1.0") -> None:
        self.name, self.version = name, version
        self._offers: dict[str, Offer] = {}
        self._callbacks: list[Callbacks] = []  # by handle
        use_float64()

    def problem(self, /, **params: Param) -> Callable[[Function], Function]:
        """Offers a function that returns a Problem, for `solve`."""
        return self._offer("constrained", params)

    def first_order(self, /, **params: Param) -> Callable[[Function], Function]:
        """Offers a function of Fractions that returns a `messages.FirstOrderMethod` or `GeneralMethod`."""
        return self._offer("first-order", params)

    def markov(self, /, **params: Param) -> Callable[[Function], Function]:
        """Offers a function that returns a `messages.MarkovSystem`."""
        return self._offer("markov", params)

    def serve(self) -> NoReturn:
        """Answers the lurie that started this process. Print nothing on standard output before this."""
        serve({"List": self._list, "Describe": self._describe, "Evaluate": self._evaluate})

    def _offer(self, kind: str, params: dict[str, Param]) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self._offers[function.__name__.replace("_", "-")] = Offer(kind, params, function)
            return function

        return add

    def _list(self, _: Any) -> Any:
        methods = [offer.info(name) for name, offer in self._offers.items()]
        return messages.ListResponse(name=self.name, version=self.version, methods=methods)

    def _describe(self, request: Any) -> Any:
        offer = self._offers[request.method]
        description = offer.describe(request.values)
        if not isinstance(description, Problem):
            for field in messages.DescribeResponse.DESCRIPTOR.oneofs_by_name["description"].fields:
                if field.message_type is getattr(description, "DESCRIPTOR", NotImplemented):
                    return messages.DescribeResponse(**{field.name: description})
            raise TypeError(f"{request.method} returned {type(description).__name__}, which describes no method")
        self._callbacks.append(Callbacks(description))
        return messages.DescribeResponse(constrained=self._callbacks[-1].describe(), handle=len(self._callbacks) - 1)

    def _evaluate(self, request: Any) -> Any:
        callbacks, asked = self._callbacks[request.handle], request.request
        values = [callbacks.evaluate(np.array(point.entries), asked.derivatives) for point in asked.points]
        return messages.EvaluateResponse(answer={"values": values})
