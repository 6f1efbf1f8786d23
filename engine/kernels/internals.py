"""Every use of Numba's private parts. `test_internals.py` checks them after an upgrade.

Numba makes machine code for every function, and optimises all of a function's callees again inside
it. Here a kernel stays LLVM IR until it is inlined, while a routine or an entry becomes one object
file, which is cached on disk and which its callers call by symbol. Compiling takes time in
proportion to the IR, so large named tuples are passed by address, and little goes on the stack.
"""

import contextlib
import functools
import gc
import inspect
import operator
import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite.ir import Instruction, IRBuilder
from numba import _dispatcher, extending, types
from numba.core import cgutils, codegen, compiler, environment, event, ir, lowering, serialize, ssa
from numba.core import typed_passes as typed
from numba.core import untyped_passes as untyped
from numba.core.analysis import dead_branch_prune
from numba.core.compiler_lock import global_compiler_lock
from numba.core.ir_utils import build_definitions
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack
from numba.core.typeconv import Conversion
from numba.cpython import builtins
from numba.np import arrayobj

from optimistree.engine.kernels import cache

SMALL = 600  # LLVM instructions; no routine with more is inlined
FEW_FIELDS = 5  # a named tuple with no more is passed by value, which is 8% faster for live bandits


@dataclass(frozen=True, eq=False)
class _Code:
    """A compiled routine or entry. It holds its callees, so one file in the cache is whole."""

    symbol: str
    machine_code: bytes
    bitcode: bytes
    declaration: str | None  # None if it is small
    callees: tuple["_Code", ...]
    environments: tuple[Any, ...]  # Python objects that it refers to, as `print` does
    has_addresses: bool  # of this process's objects, so that it cannot be cached

    def with_callees(self) -> dict[str, "_Code"]:
        """By symbol, each after those that it calls."""
        return {code.symbol: code for code in (*self.callees, self)}


_loaded: dict[str, _Code] = {}


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The IR of a function that runs only as a part of its callers."""

    _final_module: Any
    _shared_module: Any
    _linking_libraries: list[Any]
    code: _Code | None = None
    symbol = ""  # of the function itself, which is lowered before any wrapper for Python
    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # there is no variable to set yet

    def _optimize_functions(self, module: Any) -> None:
        """Only a kernel, once for all its callers. A routine is optimised when it is linked."""
        module.data_layout = self._codegen._data_layout
        self.symbol = self.symbol or _definitions(module)[0].name
        if not isinstance(self, _RoutineLibrary):
            passes, builder = self._codegen._function_pass_manager()
            passes.run(module.get_function(self.symbol), builder)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba compiles in its own way, such as a user's: all that it needs."""
        if self._shared_module is None:
            module = self._final_module.clone()
            for code in self._link_kernels(module).values():
                module.link_in(llvm.parse_bitcode(code.bitcode))
            for function in _definitions(module):
                if function.linkage == llvm.Linkage.external:
                    function.linkage = "linkonce_odr"
            self._shared_module = module
        return self._shared_module

    def _link_kernels(self, module: Any) -> dict[str, _Code]:
        """Add every kernel that is reached, once. Return the routines that are."""
        reached = list(dict.fromkeys(self._linking_libraries))
        routines: dict[str, _Code] = {}
        for library in reached:
            if isinstance(library, _KernelLibrary) and library.code:
                routines |= library.code.with_callees()
            elif isinstance(library, _KernelLibrary):
                module.link_in(library._final_module, preserve=True)
                reached += dict.fromkeys(x for x in library._linking_libraries if x not in reached)
        for library in reached:  # last, as LLVM drops their functions unless it has seen a call
            if not isinstance(library, _KernelLibrary):
                module.link_in(library._get_module_for_linking(), preserve=True)
        return self.code.with_callees() if self.code else routines


class _RoutineLibrary(_KernelLibrary):
    """A function that has machine code of its own."""

    @property
    def codegen(self) -> Any:
        return self._codegen

    def finalize(self) -> None:
        exported = {function.name for function in _definitions(self._final_module)}
        callees = self._link_kernels(self._final_module)
        module = self._final_module = self._link_routines(callees)
        for function in _definitions(module):
            if function.name not in exported:
                function.linkage = "internal"
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        module.verify()
        self.load(self._generate_code(module, tuple(callees.values())))

    def _generate_code(self, module: Any, callees: tuple[_Code, ...]) -> _Code:
        self._finalize_dynamic_globals()
        function = module.get_function(self.symbol)
        found = (environment.lookup_environment(each.name) for each in module.global_variables)
        return _Code(
            symbol=self.symbol,
            declaration=None if _is_small(function) else _declaration_of(function),
            bitcode=module.as_bitcode(),
            callees=callees,
            environments=tuple(each for each in found if each is not None and each.can_cache()),
            has_addresses=bool(self._dynamic_globals) or any(c.has_addresses for c in callees),
            machine_code=self._codegen._tm.emit_object(module),  # last, as it changes the module
        )

    def _link_routines(self, callees: dict[str, _Code]) -> Any:
        """Declare the large ones, and copy the small ones in."""
        for code in reversed(callees.values()):
            called = any(each.name == code.symbol for each in self._final_module.functions)
            if called and not code.declaration:
                self._final_module.link_in(llvm.parse_bitcode(code.bitcode))
        # Of two declarations, the linker keeps the one that is there first.
        module = llvm.parse_assembly("\n".join(c.declaration or "" for c in callees.values()))
        module.link_in(self._final_module)
        return module

    def load(self, code: _Code) -> None:
        engine = self._codegen._engine._ee
        for part in code.with_callees().values():
            if _loaded.setdefault(part.symbol, part) is part:
                engine.add_object_file(llvm.ObjectFileRef.from_data(part.machine_code))
                engine.finalize_object()
                for each in part.environments:
                    self._codegen.set_env(each.env_name, each)
        self.code, self._finalized = code, True
        self._final_module, self._linking_libraries = llvm.parse_assembly(""), []

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return int(self._codegen._engine.get_function_address(name))


def _definitions(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _is_small(function: Any) -> bool:
    """Whether to offer it for inlining. Passing every field of a tuple cost DIRECT a fifth."""
    size = str(function).count("\n  ")
    return size < min(SMALL, 150 + 6 * len(list(function.arguments)))


def _declaration_of(function: Any) -> str:
    """With what LLVM has found out about it, such as which memory it leaves alone."""
    comment, header = re.split(r"(?m)^define ", str(function), maxsplit=1)
    signature = header[: header.rindex(")", 0, header.index("\n")) + 1]
    return f"declare {signature} {comment.partition('Function Attrs:')[2]}"


class _ByAddress(types.NamedTuple):  # type: ignore[misc]
    """A named tuple that is one argument. Numba would pass seven for each array in it."""

    def __init__(self, kinds: Any, cls: type) -> None:
        super().__init__(kinds, cls)
        self.plain = types.NamedTuple(kinds, cls)
        self.name = f"&{self.plain}"

    @classmethod
    def of(cls, kind: Any) -> Any:
        wide = type(kind) is types.NamedTuple and len(kind) > FEW_FIELDS
        return cls(kind.types, kind.instance_class) if wide else kind

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if other == self.plain else None


class _ByAddressModel(extending.models.TupleModel):  # type: ignore[misc]
    def get_argument_type(self) -> Any:
        return self.get_value_type().as_pointer()

    def as_argument(self, builder: Any, value: Any) -> Any:
        """A tuple that is not yet in memory is stored once, where it is made."""
        if not hasattr(value, "address"):
            with builder.goto_entry_block():
                value.address = builder.alloca(value.type)
            made = value.parent if isinstance(value, Instruction) else value.address.parent
            with builder.goto_block(made):
                builder.store(value, value.address)
        return value.address

    def from_argument(self, builder: Any, address: Any) -> Any:
        return _read(builder, address)


extending.register_model(_ByAddress)(_ByAddressModel)
extending.lower_cast(types.NamedTuple, _ByAddress)(lambda _c, _b, _from, _to, value: value)


def _read(builder: Any, address: Any) -> Any:
    value = builder.load(address)
    value.address = address
    return value


class _Builder(IRBuilder):  # type: ignore[misc]
    def extract_value(self, whole: Any, index: Any, name: str = "") -> Any:
        """A tuple in memory is read field by field, so that LLVM drops the load of all of it."""
        if not hasattr(whole, "address"):
            return super().extract_value(whole, index, name)
        path = index if isinstance(index, list | tuple) else [index]
        return _read(self, cgutils.gep_inbounds(self, whole.address, 0, *path))


class _Lower(lowering.Lower):  # type: ignore[misc]
    def _find_singly_assigned_variable(self) -> None:
        """These stay off the stack. Numba takes only those that no other block uses."""
        super()._find_singly_assigned_variable()
        assigned = build_definitions(self.func_ir.blocks)
        first = (each.target.name for each in self.blocks[self.firstblk].find_insts(ir.Assign))
        self._singly_assigned_vars |= {name for name in first if len(assigned[name]) == 1}

    def extract_function_arguments(self) -> None:
        self.builder = _Builder(self.entry_block)
        for value in super().extract_function_arguments():
            if hasattr(value, "address"):  # without these, a loop would read a field at each turn
                value.address.add_attribute("noalias")
                value.address.attributes.dereferenceable = self.context.get_abi_sizeof(value.type)

    def lower_binop(self, kind: Any, node: Any, operation: Any) -> Any:
        """For a square or a cube, Numba would first compile its loop for any power."""
        if operation is not operator.pow or repr(node.static_rhs) not in ("2", "3"):
            return super().lower_binop(kind, node, operation)
        times = self.builder.fmul if isinstance(kind, types.Float) else self.builder.mul
        return functools.reduce(times, [self._cast_var(node.lhs, kind)] * node.static_rhs)

    def lower_getitem(self, kind: Any, node: Any, array: Any, index: Any, signature: Any) -> Any:
        if (element := self._element(array, index, *signature.args)) is None:
            return super().lower_getitem(kind, node, array, index, signature)
        item = arrayobj.load_item(self.context, self.builder, signature.args[0], element)
        return self.context.cast(self.builder, item, signature.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        kind, index_kind, value_kind = signature.args
        if (element := self._element(array, index, kind, index_kind)) is None:
            return super().lower_setitem(array, index, value, signature)
        item = self._cast_var(value, value_kind)
        item = self.context.cast(self.builder, item, value_kind, kind.dtype)
        return arrayobj.store_item(self.context, self.builder, kind, item, element)

    def _element(self, array: Any, index: Any, kind: Any, index_kind: Any) -> Any:
        """Its address, if it is one element. Numba would copy the array's header to the stack."""
        axes = tuple(index_kind) if isinstance(index_kind, types.BaseTuple) else (index_kind,)
        integers = sum(isinstance(axis, types.Integer) for axis in axes)
        if not isinstance(kind, types.Array) or not len(axes) == integers == kind.ndim:
            return None
        context, builder, at = self.context, self.builder, self._cast_var(index, index_kind)
        get = functools.partial(
            context.data_model_manager[kind].get, builder, self.loadvar(array.name)
        )
        header = SimpleNamespace(data=get("data"), shape=get("shape"), strides=get("strides"))
        at = [at] if isinstance(index_kind, types.Integer) else cgutils.unpack_tuple(builder, at)
        check = context.enable_boundscheck
        return arrayobj.basic_indexing(context, builder, kind, header, axes, at, check)[0]


class _Lowering(typed.NativeLowering):  # type: ignore[misc]
    lowering_class = _Lower


def _spread(of_tuple: Any) -> Any:
    return extending.intrinsic(
        lambda context, *kinds: of_tuple._defn(context, types.StarArgTuple.from_types(kinds))
    )


_INTRINSICS = {
    min: _spread(builtins.min_vararg),
    max: _spread(builtins.max_vararg),
    int: builtins.cast_int,
}


def _use_intrinsics(function: Any) -> None:
    """Numba would compile a function around each, for each set of types."""
    for block in function.blocks.values():
        for call in block.find_exprs("call"):
            callee = function._definitions[call.func.name][0]
            if isinstance(callee, ir.Global) and (len(call.args) > 1 or callee.value is int):
                callee.value = _INTRINSICS.get(callee.value, callee.value)


class _Flags(compiler.Flags):  # type: ignore[misc]
    """Typing compares flags at every call, and Numba's way to list them is slow."""

    def values(self) -> dict[str, Any]:
        return {**_DEFAULT_FLAGS, **self._values}


_DEFAULT_FLAGS = compiler.Flags().values()


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    library: type[_KernelLibrary] = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags = _Flags(self.state.flags)
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)

    def _compile_core(self) -> Any:
        """Numba's passes, less those for closures, generators, `with` and reference counts."""
        state = self.state
        # Numba numbers symbols from 1, so those in the cache could clash with this process's.
        state.func_id.unique_id = secrets.randbits(64)
        with ConfigStack().enter(state.flags):
            untyped.TranslateByteCode().run_pass(state)
            untyped.FixupArgs().run_pass(state)
            untyped.GenericRewrites().run_pass(state)
            untyped.InlineInlinables().run_pass(state)
            dead_branch_prune(state.func_ir, state.args)
            _use_intrinsics(state.func_ir)
            state.func_ir = ssa.reconstruct_ssa(state.func_ir)
            state.func_ir._definitions = build_definitions(state.func_ir.blocks)
            typed.NopythonTypeInference().run_pass(state)
            typed.PreLowerStripPhis()._strip_phi_nodes(state.func_ir)
            _Lowering().run_pass(state)
            typed.NoPythonBackend().run_pass(state)
        return state.cr


class _RoutinePipeline(_Pipeline):
    library = _RoutineLibrary


@dataclass
class _Cache:
    """In place of Numba's, which misses a change to a callee and lets two writers mix up files."""

    dispatcher: Any
    wait: Callable[[], None] = lambda: None
    cache_path = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        self.wait()
        if (kept := cache.load(self._path(signature))) is None:
            return None
        context.refresh()
        code, description, variables, signature = kept
        library = _RoutineLibrary(context.codegen(), description.qualname)
        library.load(code)
        return compiler.compile_result(
            typing_context=context.typing_context,
            target_context=context,
            entry_point=context.get_executable(library, description, variables),
            library=library,
            signature=signature,
            objectmode=False,
            lifted=(),
            fndesc=description,
            environment=variables,
        )

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.code.has_addresses:
            result.fndesc.typemap = result.fndesc.calltypes = None
            kept = result.library.code, result.fndesc, result.environment, result.signature
            cache.save(self._path(signature), serialize.dumps(kept))

    def _path(self, signature: Any) -> Path:
        processor = self.dispatcher.targetctx.codegen().magic_tuple()
        options = str(numba.config.OPT), numba.config.BOUNDSCHECK
        kinds = tuple(getattr(signature, "args", signature))
        classes = tuple((each, *_methods.get(each, {}).values()) for each in _classes_in(kinds))
        return cache.path_for(self.dispatcher, processor, options, str(signature), classes)


_known_types: dict[bytes, tuple[Any, ...]] = {}


def types_of(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Remembered as Numba's own calls do, since typing an array of records takes 0.1 ms."""
    if (key := _dispatcher.compute_fingerprint(values)) not in _known_types:
        _known_types[key] = tuple(map(numba.typeof, values))
    return _known_types[key]


def is_cached(function: Any, signature: tuple[Any, ...]) -> bool:
    return bool(function._cache._path(tuple(map(_ByAddress.of, signature))).exists())


def before_loading(function: Any, wait: Callable[[], None]) -> None:
    """Call `wait` before looking for the function in the cache."""
    function._cache.wait = wait


def _classes_in(kinds: tuple[Any, ...]) -> Iterator[type]:
    for kind in kinds:
        if isinstance(kind, types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _classes_in(kind.types)


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        """Kernels cannot run as Python, so NUMBA_DISABLE_JIT is for the user's functions alone."""
        with global_compiler_lock:
            disabled, collecting = numba.config.DISABLE_JIT, gc.isenabled()
            numba.config.DISABLE_JIT = False
            gc.disable()  # compiling makes so many objects that collections slow it down
            try:
                return super().compile(tuple(map(_ByAddress.of, signature)))
            finally:
                numba.config.DISABLE_JIT = disabled
                if collecting:
                    gc.enable()

    def add_overload(self, result: Any) -> None:
        """A call from Python finds it by the types that Numba gives to the arguments."""
        kinds = result.signature.args
        codes = [(each.plain if type(each) is _ByAddress else each)._code for each in kinds]
        self._insert(codes, result.entry_point, False)
        self.overloads[kinds] = result


class _Inner(_Dispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """One version serves all constant arguments, which LLVM folds in any case."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)

    def __call__(self, *_: Any) -> Any:
        """It has no wrapper for Python, so the call would crash the process."""
        raise TypeError(f"{self.__name__} can be called from compiled code only")


def dispatcher(function: Callable[..., Any], *, inlined: bool, **options: Any) -> Any:
    """What `numba.njit(**options)` gives. Unless it is `inlined`, its machine code is cached."""
    kind = _Inner if options.get("no_cpython_wrapper") else _Dispatcher
    pipeline = _Pipeline if inlined else _RoutinePipeline
    made = kind(function, targetoptions=options | {"nopython": True}, pipeline_class=pipeline)
    if not inlined:
        made._cache = _Cache(made)
    return made


def with_compiled_twin(function: Any, twin: Any) -> Any:
    """Have kernels take a plain function for a dispatcher of it.

    `register_jitable` would compile it again for each set of options among its callers.
    """
    function._numba_type_, function.twin = twin._numba_type_, twin
    function.py_func, function.targetoptions = function, twin.targetoptions  # for inlining
    return function


class _TupleWithMethods(_ByAddress):
    """A type of our own, so that other named tuples get no methods."""


extending.register_model(_TupleWithMethods)(_ByAddressModel)
_methods: dict[type, dict[str, Any]] = {}


def add_methods(cls: type, **options: Any) -> None:
    """Compile the public methods of a named tuple as kernels."""
    own = {k: v for k, v in vars(cls).items() if inspect.isfunction(v) and not k.startswith("_")}
    _methods[cls], options = own, options | {"pipeline_class": _Pipeline}
    extending.typeof_impl.register(cls)(
        lambda value, _: _TupleWithMethods([numba.typeof(each) for each in value], cls)
    )
    for name, method in own.items():

        @functools.wraps(method)
        def choose(kind: Any, *_: Any, name: str = name) -> Any:
            return _methods[kind.instance_class].get(name)

        extending.overload_method(_TupleWithMethods, name, jit_options=options)(choose)


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify

    def on_start(self, _: Any) -> None:
        self._notify()

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def before_compiling(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever any thread is about to compile a function that is not in the cache."""
    with event.install_listener("numba:compile", _Listener(notify)):
        yield


CompileError = numba.core.errors.NumbaError


def address_of(function: Any, arguments: tuple[Any, ...]) -> int:
    """Where the machine code of a compiled overload starts."""
    compiled = function.overloads[arguments]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def emit_call(context: Any, builder: Any, signature: Any, address: Any, arguments: Any) -> Any:
    """Call such an address with a tuple of arguments. An exception in the callee passes through."""
    convention, kinds = context.call_conv, (signature.return_type, signature.args)
    pointer = builder.inttoptr(address, convention.get_function_type(*kinds).as_pointer())
    values = cgutils.unpack_tuple(builder, arguments, len(signature.args))
    status, result = convention.call_function(builder, pointer, *kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


def emit_data_pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """A pointer to an array's first element."""
    return context.make_array(kind)(context, builder, array).data


emit_copy, emit_loop = cgutils.raw_memcpy, cgutils.for_range
emit_variable = cgutils.alloca_once_value
