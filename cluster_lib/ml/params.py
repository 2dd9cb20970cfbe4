"""Spark Params, with their getters and setters, made from a settings declaration."""

import inspect
from typing import Any, ClassVar, Self

from pyspark.ml.param import Param, Params

from cluster_lib.errors import InputError, suggestion
from cluster_lib.settings import Setting, Settings, declared


class DeclaredParams(Params):
    """Subclasses name their declaration: `class Foo(DeclaredParams, settings=FooSettings)`."""

    _settings_type: ClassVar[type[Settings]]
    _is_fitted: ClassVar[bool] = False
    _data_arguments: ClassVar[tuple[str, ...]] = ()
    """Keywords of the constructor that are not Params."""

    def __init_subclass__(cls, settings: type[Settings] | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if settings is None:
            return
        cls._settings_type = settings
        for setting in declared(settings):
            _add_param(cls, setting)
        if not cls._is_fitted:
            keyword = inspect.Parameter.KEYWORD_ONLY
            arguments = [inspect.Parameter(s.param, keyword, default=s.default) for s in declared(settings)]
            arguments += [inspect.Parameter(name, keyword, default=None) for name in cls._data_arguments]
            cls.__signature__ = inspect.Signature(arguments)  # type: ignore[attr-defined]

    def __init__(self, **values: Any) -> None:
        super().__init__()
        self._setDefault(**{setting.param: setting.default for setting in declared(self._settings_type)})
        self.setParams(**values)

    def setParams(self, **values: Any) -> Self:
        """Set several settings at once. None restores a default."""
        settable = [s.param for s in declared(self._settings_type) if s.after_fit or not self._is_fitted]
        for name, value in values.items():
            if name not in settable:
                raise InputError(f"{type(self).__name__} cannot set {name!r}. {suggestion(name, settable)}")
            if value is None:
                self.clear(self.getParam(name))
            else:
                self._set(**{name: value})
        return self

    def _settings(self) -> Any:
        return self._settings_type(
            **{s.name: self.getOrDefault(s.param) for s in declared(self._settings_type)}
        )


def _add_param(cls: type[DeclaredParams], setting: Setting) -> None:
    def getter(self: DeclaredParams) -> Any:
        return self.getOrDefault(setting.param)

    def setter(self: DeclaredParams, value: Any) -> DeclaredParams:
        return self.setParams(**{setting.param: value})

    getter.__doc__ = setter.__doc__ = setting.help
    capitalised = setting.param[0].upper() + setting.param[1:]
    setattr(cls, setting.param, Param(Params._dummy(), setting.param, setting.help, setting.check))
    setattr(cls, f"get{capitalised}", getter)
    if setting.after_fit or not cls._is_fitted:
        setattr(cls, f"set{capitalised}", setter)
