"""Runs inside an Airflow installation, 2.10 or later, and answers in JSON.

probe.py catalog OUTPUT [PACKAGE...]   describes the classes of packages, or of all providers
probe.py import OUTPUT FOLDER          loads and serializes each DAG file of a folder
probe.py describe OUTPUT REQUEST       describes the live DAGs of the files that a JSON file lists
"""

from __future__ import annotations

import gc
import importlib
import importlib.metadata
import inspect
import json
import pkgutil
import sys
import traceback
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from probe_files import dag_bag_class, describe_files
from probe_signatures import Json, constructor, is_deprecated
from probe_values import first_of, path_of

PROVIDER_PREFIX = "apache-airflow-providers-"
CORE_PACKAGES = ["airflow.operators", "airflow.sensors", "airflow.decorators"]
# Airflow's other folders hold no operators, and are slow to import.
AIRFLOW_FOLDERS = {"operators", "sensors", "transfers", "notifications", "decorators"}
TASKFLOW_GIVES = ("task_id", "python_callable", "op_args", "op_kwargs", "kwargs_to_upstream")


def installed_providers() -> dict[str, str]:
    found = {}
    for distribution in importlib.metadata.distributions():
        name = (distribution.metadata["Name"] or "").lower().replace("_", "-")
        if name.startswith(PROVIDER_PREFIX):
            found[name.removeprefix(PROVIDER_PREFIX)] = distribution.version
    return dict(sorted(found.items()))


def module_names(package: str, folders: list[str]) -> Iterator[str]:
    """The modules below a package, found without importing them."""
    for info in pkgutil.iter_modules(folders):
        if info.name in ("__main__", "_vendor", "example_dags", "tests"):
            continue
        name = f"{package}.{info.name}"
        if not name.startswith("airflow.") or AIRFLOW_FOLDERS & set(name.split(".")):
            yield name
        if info.ispkg:
            yield from module_names(name, [str(Path(folder, info.name)) for folder in folders])


def try_import(name: str, skipped: dict[str, str]) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a module may raise anything
        skipped[name] = f"{type(error).__name__}: {error}"
        return None


def modules_of(package: str, skipped: dict[str, str]) -> Iterator[ModuleType]:
    root = try_import(package, skipped)
    below = module_names(package, list(getattr(root, "__path__", [])))
    return filter(None, [root, *(try_import(name, skipped) for name in below)])


def classes_of(packages: list[str], skipped: dict[str, str]) -> dict[str, Any]:
    """Each concrete class by its path, which is that of the module that defines it."""
    found = {
        f"{module.__name__}.{name}": member
        for package in packages
        for module in modules_of(package, skipped)
        for name, member in list(vars(module).items())
        if isinstance(member, type) and member.__module__ == module.__name__
        if not inspect.isabstract(member)
    }
    return dict(sorted(found.items()))


def describe_class(path: str, cls: Any, base: type, given: Collection[str] = ()) -> Json:
    """`given` names the parameters that are not the author's to pass."""
    params, is_open = constructor(cls, base)
    fields = getattr(cls, "template_fields", ())
    if isinstance(fields, str):
        fields = [fields]
    endings = getattr(cls, "template_ext", ())
    entry = {
        "path": path,
        "params": {name: one for name, one in params.items() if name not in given},
        "template_fields": sorted(set(fields)) if isinstance(fields, (list, tuple, set)) else [],
        "template_ext": sorted(set(endings)) if isinstance(endings, (list, tuple, set)) else [],
        "open": is_open,
        "branch": any(parent.__name__ == "BranchMixIn" for parent in inspect.getmro(cls)),
        "deprecated": is_deprecated(cls),
    }
    return {key: value for key, value in entry.items() if value}


def describe_blueprint(path: str, cls: Any) -> Json:
    name, version = cls.parse_name_and_version()
    model = cls.get_config_type()
    entry = {"name": name, "version": version, "path": path}
    if vars(sys.modules[cls.__module__]).get(model.__name__) == model:
        entry["config_class"] = model.__name__
    return {**entry, "config": model.model_json_schema()}


def is_internal(cls: type) -> bool:
    """Airflow's base classes are not marked abstract, but fail when they run."""
    is_airflows = cls.__module__.startswith("airflow.")
    return cls.__name__.startswith(("_", "Base", "Decorated") if is_airflows else "_")


def decorator_name(cls: type) -> str | None:
    label = vars(cls).get("custom_operator_name")
    if not isinstance(label, str) or not label.startswith("@task"):
        return None
    name = label.rpartition(".")[2].removeprefix("@")
    return name if name.isidentifier() else None


def describe_installation(packages: list[str]) -> Json:
    operator = first_of("airflow.sdk.BaseOperator", "airflow.models.baseoperator.BaseOperator")
    if operator is None:
        sys.exit("Airflow cannot be imported in this Python.")
    notifier = first_of(
        "airflow.sdk.BaseNotifier", "airflow.notifications.basenotifier.BaseNotifier"
    )
    blueprint = first_of("blueprint.Blueprint")
    providers = installed_providers()
    everything = CORE_PACKAGES + [f"airflow.providers.{one.replace('-', '.')}" for one in providers]
    skipped: dict[str, str] = {}
    sections: dict[str, list[Json]] = {
        name: [] for name in ("operators", "notifiers", "decorators", "blueprints")
    }
    for path, cls in classes_of(packages or everything, skipped).items():
        if issubclass(cls, operator) and (name := decorator_name(cls)):
            sections["decorators"].append(
                {"name": name, **describe_class(path, cls, operator, TASKFLOW_GIVES)}
            )
        elif is_internal(cls):
            continue
        elif issubclass(cls, operator) and cls.execute is not operator.execute:
            sections["operators"].append(describe_class(path, cls, operator, ["task_id"]))
        elif issubclass(cls, notifier):
            sections["notifiers"].append(describe_class(path, cls, notifier))
        elif blueprint and issubclass(cls, blueprint):
            try:
                sections["blueprints"].append(describe_blueprint(path, cls))
            except Exception as error:  # noqa: BLE001 - such as a base class with no config
                skipped[path] = f"{type(error).__name__}: {error}"
    for package in skipped.keys() & packages:
        sys.exit(f"{package} cannot be imported. {skipped[package]}")
    base_params, _ = constructor(operator, object)
    del base_params["task_id"]
    catalog = {
        "airflow": first_of("airflow.__version__"),
        "providers": providers,
        "base_params": base_params,
        **{name: entries for name, entries in sections.items() if entries},
    }
    return {"catalog": catalog, "skipped": skipped}


def import_errors(folder: Path) -> dict[str, str]:
    """Each file has a DagBag of its own, since files may be versions of one DAG."""
    dag_bag = dag_bag_class()
    module = "airflow.serialization.serialized_objects"
    serializer = first_of(f"{module}.DagSerialization", f"{module}.SerializedDAG")
    sys.path.append(str(folder))
    errors = {}
    for file in sorted(folder.rglob("*.py")):
        name = file.relative_to(folder).as_posix()
        try:
            bag = dag_bag(str(file))
            for message in bag.import_errors.values():
                errors[name] = str(message)
            for dag in bag.dags.values():
                serializer.from_dict(serializer.to_dict(dag))
        except (Exception, SystemExit):  # noqa: BLE001 - a DAG file may raise anything
            errors[name] = traceback.format_exc()
    return errors


def describe_used(cls: Any) -> Json:
    """An operator or a notifier that a DAG file uses."""
    base = next(one for one in cls.__mro__ if one.__name__ in ("BaseOperator", "BaseNotifier"))
    return describe_class(path_of(cls) or "", cls, base, ["task_id"])


def main(job: str, output: str, *rest: str) -> None:
    warnings.simplefilter("ignore")
    # Importing Airflow makes many objects and little garbage.
    gc.set_threshold(200_000)
    if job == "catalog":
        answer = describe_installation(list(rest))
    elif job == "import":
        answer = import_errors(Path(rest[0]))
    else:
        answer = describe_files(json.loads(Path(rest[0]).read_bytes()), describe_used)
    # Airflow logs to standard output, so the answer goes to a file.
    Path(output).write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
