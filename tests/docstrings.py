"""What the API reference lacks. `python tests/docstrings.py [NAME]...` runs its examples."""

import contextlib
import dataclasses
import doctest
import importlib
import inspect
import re
import sys
import tempfile

import numpy as np
import public

import argbest


def entries():
    """Yield the module, path and object of each public function, class and named method."""
    for name in public.MODULES:
        module = importlib.import_module(name)
        for member in module.__all__:
            if callable(item := getattr(module, member)):
                yield module, f"{name}.{member}", item
                for key, method in _methods(item) if inspect.isclass(item) else ():
                    yield module, f"{name}.{member}.{key}", method


def faults(item):
    """Say what a docstring leaves out, and what it lists that is not there."""
    if not (text := inspect.getdoc(item)):
        return ["no docstring"]
    is_result = inspect.isclass(item) and hasattr(item, "to_dict")
    if is_result:
        wanted = {field.name for field in dataclasses.fields(item) if field.name[0] != "_"}
        given = {name for base in item.__mro__ for name in _listed(base, "Attributes")}
        stale = given - wanted - set(dir(item))
    else:
        wanted, given = _arguments(item), _listed(item, "Args")
        stale = given - wanted
    found = [f"{name} is not described" for name in sorted(wanted - given)]
    found += [f"{name} does not exist" for name in sorted(stale)]
    if not is_result and _is_called_by_users(item) and not re.search(r"Examples:\n +>>> ", text):
        found.append("no example")
    return found


def run_examples(words):
    """Run each example in an empty folder, with the names that the reference says it may use."""
    parser, runner, seen = doctest.DocTestParser(), doctest.DocTestRunner(verbose=False), set()
    for module, path, item in entries():
        text = inspect.getdoc(item) or ""
        if text in seen or (words and not any(word in path for word in words)):
            continue
        seen.add(text)
        names = {key: getattr(each, key) for each in (argbest, module) for key in each.__all__}
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            runner.run(parser.get_doctest(text, names | {"np": np}, path, None, None))
    print(f"{runner.tries} lines of examples ran, and {runner.failures} failed.")
    return runner.tries and not runner.failures


def _methods(cls):
    for name, member in inspect.getmembers(cls, inspect.isroutine):
        ours = str(getattr(member, "__module__", "")).startswith("argbest")
        if ours and callable(member) and public.is_named(name):
            yield name, member


def _arguments(item):
    if getattr(item, "_is_protocol", False) or item is argbest.ArgbestError:
        return set()
    return set(inspect.signature(item).parameters) - {"self"}


def _listed(item, title):
    section = re.search(rf"^{title}:\n((?: +.*\n?)+)", inspect.getdoc(item) or "", re.MULTILINE)
    return set(
        re.findall(r"^    \**(\w+)(?: \(\w+\))?: \S", section[1] if section else "", re.MULTILINE)
    )


def _is_called_by_users(item):
    if not inspect.isclass(item):
        return "." not in item.__qualname__
    is_interface = inspect.isabstract(item) or getattr(item, "_is_protocol", False)
    return not (is_interface or issubclass(item, BaseException))


if __name__ == "__main__":
    sys.exit(not run_examples(sys.argv[1:]))
