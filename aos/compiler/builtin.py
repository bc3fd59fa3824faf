"""Tools for writing machine code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import infer, lower_builtin

FLAG, WORD = ir.IntType(1), ir.IntType(64)


def call_llvm(builder: ir.IRBuilder, name: str, *arguments: ir.Value) -> ir.Value:
    kind = arguments[0].type
    suffix = f"v{kind.count}{kind.element}" if isinstance(kind, ir.VectorType) else str(kind)
    signature = ir.FunctionType(kind, [argument.type for argument in arguments])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), arguments
    )


def fail_if(context: Any, builder: ir.IRBuilder, condition: ir.Value, error: type, message: str) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, error, (message,))


def builtin(function: Callable[..., Any], *kinds: type | tuple[type, ...]) -> Callable[[Any], Any]:
    """Give `function` machine code for arguments of these kinds.

    The decorated function takes the arguments' types, and returns a signature and a function that emits the
    code. numba's `overload` would do too, but compiles a function of its own for each use, which takes long.
    """

    def register(define: Any) -> Any:
        class Template(AbstractTemplate):
            key = staticmethod(function)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                if len(arguments) == len(kinds) and all(map(isinstance, arguments, kinds)):
                    return define(*arguments)[0]
                return None

        infer_global(function, types.Function(infer(Template)))

        # Of several kinds, the signature converts the others to the first.
        lowered = [kind[0] if isinstance(kind, tuple) else kind for kind in kinds]

        @lower_builtin(function, *(types.Any if kind is types.Type else kind for kind in lowered))
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return define(*signature.args)[1](context, builder, *values)

        return define

    return register
