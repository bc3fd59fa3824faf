"""A user's methods, and the helpers that they call, as compiled functions."""

import functools
import inspect
import random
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
from aos.compiler.own.messages import explained
from aos.compiler.own.packing import OwnObject
from aos.errors import CodeError
from aos.sources import globals_of, is_helper, is_namespace, members, names_in, package, plain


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
            raise explained(error, function) from None


def _is_unseeded(value: Any) -> bool:
    is_draw = isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState)
    return is_draw or value is random or value is np.random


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
        found = inspect.getattr_static(owner.cls, name, None)
        compiled = _compiled(package(owner.cls), owner.code)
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
