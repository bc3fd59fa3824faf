"""A user's methods, and the helpers that they call, as compiled functions."""

import functools
import inspect
import random
import re
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.errors import TypingError
from numba.core.typed_passes import NativeLowering
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic

from aos.compiler.access import INTERNAL, NarrowError, bound, get_attribute
from aos.compiler.own.checks import CheckedLowering
from aos.compiler.own.lists import CHECKED
from aos.compiler.own.packing import OwnObject
from aos.errors import CodeError, at_line
from aos.sources import globals_of, is_helper, is_namespace, members, names_in, package, plain

# What numba says, and what a user can do about it.
ADVICE = {
    r"global name '(super|__class__)'": "Write super().method(…) as Base.method(self, …).",
    r"Unknown attribute '(append|extend|insert|pop|remove|clear)'": (
        "A list keeps its length. Make it at full length in __init__, and keep an index into it."
    ),
    r"yield|generator": "Write the generator as a list, in [ ], or as a loop.",
    r"aos_unseeded": "So that runs repeat, draw with the method's own random.uniform() and random.below(n).",
    r"Cannot capture": "Write the lambda as a loop. For the place of the best value, there is self.arg_max.",
    r"Cannot cast (.*) to (\w+):": r"A value of type \1 is put where there is one of type \2.",
    r"opcode \((IMPORT_NAME|STORE_GLOBAL)": "Import at the top of the file, and change no global.",
    r"Untyped global name '(\w+)'": r"Compiled code cannot use \1. Do that in __init__, or in a loop.",
    r"Unknown attribute '(\w+)' of type (\w+)": r"\2 has no attribute \1 in compiled code.",
    r"No implementation of function.*\s*>>> (.*)": r"There is no \1 in compiled code.",
}


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "aos_checked_lowering"

    @property
    def lowering_class(self) -> type:
        return CheckedLowering


class _Pipeline(Compiler):
    def define_pipelines(self) -> list[Any]:
        [passes] = super().define_pipelines()
        passes.passes = [
            (_Lowering if step is NativeLowering else step, text) for step, text in passes.passes
        ]
        passes.finalize()
        return [passes]

    def compile_extra(self, function: FunctionType) -> Any:
        try:
            return super().compile_extra(function)
        except (CodeError, NarrowError):
            raise
        except Exception as error:
            raise _explained(error, function) from None


def _explained(error: Exception, function: FunctionType) -> CodeError:
    """numba's pages of text, as the user's line and one reason."""
    text = re.sub(
        r"\x1b\[\d+m|_[0-9a-f]{20}|Failed in nopython mode pipeline.*\n|- Resolution failure.*\n",
        "",
        str(error),
    )
    advice = (found.expand(words) for said, words in ADVICE.items() if (found := re.search(said, text)))
    reason = next(advice, None) or re.split(r"\n|\. Raised from", text.strip())[0]
    code, place = function.__code__, getattr(error, "loc", None)
    lines = (
        [place.line]
        if place and place.filename == code.co_filename
        else re.findall(r"(?:, line |\.py \()(\d+)", text)
    )
    line = int(lines[0]) if lines else code.co_firstlineno
    return at_line(code.co_filename, line, f"{function.__name__} cannot be compiled. {reason}")


def _is_unseeded(value: Any) -> bool:
    generator = getattr(value, "__self__", None)
    return (
        value is random or value is np.random or isinstance(generator, random.Random | np.random.RandomState)
    )


def _module(name: str, attributes: dict[str, Any]) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(attributes)
    return module


class _Compiled:
    """The functions of one version of a class. They are copies, in which helpers stand for compiled ones."""

    def __init__(self, home: str, version: str) -> None:
        self.home, self.version = home, version
        self._functions: dict[FunctionType, Any] = {}
        self._namespaces: dict[object, ModuleType] = {}
        self.method = functools.cache(lambda function: bound(self.function(function)))

    def function(self, source: FunctionType) -> Any:
        if source not in self._functions:
            cells = [(CellType(), cell) for cell in source.__closure__ or ()]
            copy = FunctionType(
                source.__code__, {}, source.__name__, source.__defaults__, tuple(new for new, _ in cells)
            )
            # numba imports a function's module, and names its machine code after it.
            copy.__module__ = copy.__globals__["__name__"] = __name__
            copy.__qualname__ = f"{source.__name__}_{self.version}_{len(self._functions)}"
            self._functions[source] = numba.njit(copy, pipeline_class=_Pipeline, **CHECKED, **INTERNAL)
            names = names_in(source.__code__)
            copy.__globals__.update(self._each(globals_of(source), names))
            for new, old in cells:
                new.cell_contents = self._value(old.cell_contents, names)
        return self._functions[source]

    def _each(self, values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        return {name: self._value(value, names) for name, value in values.items()}

    def _value(self, value: Any, names: tuple[str, ...]) -> Any:
        value = plain(value)
        if _is_unseeded(value):
            return _module("aos_unseeded", dict.fromkeys(names, object()))
        if is_helper(value, self.home):
            return self.function(value)
        if is_namespace(value, self.home) or (value is np and "random" in names):
            if (value, names) not in self._namespaces:
                self._namespaces[value, names] = namespace = ModuleType(value.__name__)
                vars(namespace).update(self._members(value, names))
            return self._namespaces[value, names]
        return tuple(self._value(each, names) for each in value) if type(value) in (list, tuple) else value

    def _members(self, namespace: Any, names: tuple[str, ...]) -> dict[str, Any]:
        """A method that is called by its class's name, as in Base.update(self, …), is a helper too."""
        return {
            name: self.function(value)
            if inspect.isclass(namespace) and inspect.isfunction(value)
            else self._value(value, names)
            for name, value in members(namespace, names).items()
        }


_compiled = functools.cache(_Compiled)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = OwnObject

    def generic_resolve(self, owner: OwnObject, name: str) -> types.Type:
        if name in owner.fields:
            return owner.fields[name][0]
        if name in owner.constants:
            return numba.typeof(owner.constants[name])
        if name in owner.unfit:
            raise TypingError(f"{owner.label(name)} {owner.unfit[name]}.")
        found, compiled = (
            inspect.getattr_static(owner.cls, name, None),
            _compiled(package(owner.cls), owner.code),
        )
        if isinstance(found, staticmethod):
            return types.Dispatcher(compiled.function(plain(found.__func__)))
        if isinstance(found, FunctionType):
            return types.BoundFunction(compiled.method(found), owner)
        if found is None:
            raise TypingError(f"{owner.label(name)} is not set in __init__. Give it a first value there.")
        raise TypingError(f"{owner.label(name)} is a {type(found).__name__}. Make it a plain method.")


@lower_getattr_generic(OwnObject)
def _get_attribute(context: Any, builder: ir.IRBuilder, owner: OwnObject, base: ir.Value, name: str) -> Any:
    if name in owner.fields:
        return get_attribute(context, builder, owner, base, name)
    if name in owner.constants:
        value = owner.constants[name]
        return context.get_constant_generic(builder, numba.typeof(value), value)
    return context.get_dummy_value()  # a static method, which is known by its type
