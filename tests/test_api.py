"""What every public name promises: types, a docstring that is enough, and one kind of result."""

import inspect
import re

import pytest

import ireval
from ireval.output.printable import Printable

MODULES = [ireval, ireval.classification, ireval.raters, ireval.plots, ireval.trec_eval]
EXPORTED = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
    if callable(getattr(module, name))
}
CLASSES = {name: each for name, each in EXPORTED.items() if inspect.isclass(each)}
FUNCTIONS = {name: each for name, each in EXPORTED.items() if name not in CLASSES}
# Users call these classes. They get the others from functions.
CONSTRUCTED = ("Evaluator", "KFold", "RepeatedHoldout")


def members(cls):
    """The public methods and properties that ireval defines."""
    owners = [each for each in cls.__mro__[::-1] if each.__module__.startswith("ireval")]
    names = {name for each in owners for name in vars(each) if not name.startswith("_")}
    found = {name: getattr(cls, name) for name in sorted(names)}
    return {
        name: each for name, each in found.items() if callable(each) or hasattr(each, "__get__")
    }


MEMBERS = {
    f"{name}.{own}": each for name, cls in CLASSES.items() for own, each in members(cls).items()
}
CALLED = (
    FUNCTIONS
    | {name: each for name, each in MEMBERS.items() if callable(each)}
    | {name: each for name, each in CLASSES.items() if name.endswith(CONSTRUCTED)}
)


def parameters(function):
    return [each for each in inspect.signature(function).parameters.values() if each.name != "self"]


def section(documented, *titles):
    pattern = rf"(?ms)^(?:{'|'.join(titles)})\n-+\n(.*?)(?=^\w[\w ]*\n---|\Z)"
    return "".join(re.findall(pattern, inspect.getdoc(documented) or ""))


@pytest.mark.parametrize("name", CALLED)
def test_each_parameter_and_the_result_are_described(name):
    function = CALLED[name]
    headings = re.findall(r"(?m)^\S[^:\n]*", section(function, "Parameters", "Other Parameters"))
    assert {each.name for each in parameters(function)} <= set(re.findall(r"\w+", str(headings)))
    returns = inspect.signature(function).return_annotation
    if parameters(function) and returns not in ("None", None) and name not in CLASSES:
        assert section(function, "Returns", "Yields")


@pytest.mark.parametrize("name", EXPORTED | MEMBERS)
def test_everything_has_a_docstring_and_each_entry_point_an_example(name):
    documented = (EXPORTED | MEMBERS)[name]
    assert inspect.getdoc(documented)
    if name in EXPORTED or (name in CALLED and parameters(documented)):
        assert ">>>" in section(documented, "Examples")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_returned_classes_are_exported(name):
    function = inspect.unwrap(FUNCTIONS[name])
    for word in re.findall(r"\w+", str(inspect.signature(function).return_annotation)):
        returned = function.__globals__.get(word)
        if inspect.isclass(returned) and returned.__module__.startswith("ireval"):
            assert returned in CLASSES.values()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_unknown_keyword_names_the_function_and_the_nearest_option(name):
    option = [each.name for each in parameters(FUNCTIONS[name]) if each.kind != each.VAR_KEYWORD][
        -1
    ]
    with pytest.raises(TypeError, match=rf"^{name.split('.')[-1]}\(\).*Did you mean '{option}'"):
        FUNCTIONS[name](**{option + "_": 1})


def test_hardly_any_parameter_is_untyped():
    untyped = {
        (getattr(function, "__qualname__", name), each.name)
        for name, function in CALLED.items()
        for each in parameters(function)
        if each.annotation is each.empty or re.fullmatch(r"Any( \| None)?", str(each.annotation))
    }
    assert len(untyped) <= 5, untyped


@pytest.mark.parametrize("name", [name for name in CLASSES if issubclass(CLASSES[name], Printable)])
def test_a_result_describes_its_attributes(name):
    described = set(re.findall(r"\w+", section(CLASSES[name], "Attributes")))
    fields = getattr(CLASSES[name], "__dataclass_fields__", ())
    assert {"notes", "settings", *(each for each in fields if each[0] != "_")} <= described
