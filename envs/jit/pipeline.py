"""Numba's compiler, made to optimise each function once.

Numba optimises every function, turns it into machine code, and then does both again inside each of its callers. Here a
helper stays LLVM's plain IR, and only an entry point is optimised, together with all the helpers that it reaches.
"""

import gc
from types import SimpleNamespace
from typing import Any, ClassVar

import llvmlite.binding as llvm
from numba import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import PassManager
from numba.core.typed_passes import AnnotateTypes, IRLegalization, NopythonRewrites

# These serve `inspect_types`, array expressions and reference counts. Nothing that is compiled here allocates.
_NEEDLESS = (AnnotateTypes, NopythonRewrites, IRLegalization)
_OBJECTS_PER_COLLECTION = 1_000_000


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left to the passes over the whole entry point."""


class _HelperLibrary(_Library):
    """It has no machine code, and so no address for Numba to store anything at."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _get_module_for_linking(self) -> Any:
        """Its own IR, and that of all that it calls."""
        module, helpers = self._final_module.clone(), [self]
        others: list[Any] = []  # Numba's own, such as `max`
        for helper in helpers:
            for called in helper._linking_libraries:
                found = helpers if isinstance(called, _HelperLibrary) else others
                if called not in found:
                    found.append(called)
        for helper in helpers[1:]:
            module.link_in(helper._final_module, preserve=True)
        for other in others:
            module.link_in(other._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if function.linkage == llvm.Linkage.external and not function.is_declaration:
                function.linkage = llvm.Linkage.linkonce_odr  # A caller may get it by several ways.
        return module


class _EntryLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """One run of LLVM's passes. Numba makes another first, to prune reference counts."""
        tuning = llvm.create_pipeline_tuning_options(speed_level=int(config.OPT))
        tuning.loop_vectorization, tuning.slp_vectorization = bool(config.LOOP_VECTORIZE), bool(config.SLP_VECTORIZE)
        # A game's loops are short, so unrolling them takes long and wins nothing.
        tuning.loop_unrolling = tuning.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _CompactLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """First unroll the loops of constant length, and then optimise without touching any other."""
        module = self._final_module
        builder = llvm.create_pass_builder(self._codegen._tm, llvm.create_pipeline_tuning_options(speed_level=0))
        builder.getModulePassManager().run(module, builder)  # At this level it only inlines what must be.
        for function in module.functions:
            if function.linkage == llvm.Linkage.external and not function.is_declaration:
                builder = self._builder(unroll=True)
                builder.getFunctionPassManager().run(function, builder)
        builder = self._builder(unroll=False)
        builder.getModulePassManager().run(module, builder)

    def _builder(self, unroll: bool) -> Any:
        tuning = llvm.create_pipeline_tuning_options(speed_level=int(config.OPT))
        tuning.loop_unrolling, tuning.slp_vectorization = unroll, bool(config.SLP_VECTORIZE)
        tuning.loop_vectorization = tuning.loop_interleaving = False
        return llvm.create_pass_builder(self._codegen._tm, tuning)


class _Passes(PassManager):
    def _runPass(self, index: int, each: Any, state: Any) -> None:
        """Without the report of each pass, which spells out the types of all arguments."""
        each.analysis = self._analysis
        each.run_pass(state)


class _Typing:
    """A typing context that remembers its answers. Numba asks about each call again until nothing changes."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._signatures: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        key = function, tuple(arguments), tuple(dict(keywords).items())
        if key not in self._signatures:
            self._signatures[key] = self._context.resolve_function_type(function, arguments, keywords)
        return self._signatures[key]


class _Compiler(CompilerBase):
    library: ClassVar[type[_Library]]

    def define_pipelines(self) -> list[PassManager]:
        state, passes = self.state, _Passes("nopython")
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.typingctx = _Typing(state.typingctx)
        state.library.enable_object_caching()
        for each, description in DefaultPassBuilder.define_nopython_pipeline(state).passes:
            if each not in _NEEDLESS:
                passes.add_pass(each, description)
        passes.finalize()
        return [passes]


class HelperCompiler(_Compiler):
    """For a function that only compiled code calls."""

    library = _HelperLibrary


class EntryCompiler(_Compiler):
    """For a function that is called from Python, or by its address."""

    library: ClassVar[type[_Library]] = _EntryLibrary

    def compile_extra(self, function: Any) -> Any:
        """Python's cycle collector would run all the time, as the compiler makes millions of objects."""
        thresholds = gc.get_threshold()
        gc.set_threshold(thresholds[0] and max(thresholds[0], _OBJECTS_PER_COLLECTION), *thresholds[1:])
        try:
            return super().compile_extra(function)
        finally:
            gc.set_threshold(*thresholds)


class CompactCompiler(EntryCompiler):
    """For one whose loops run over a few units. To vectorise or unroll those costs more than it saves."""

    library = _CompactLibrary
