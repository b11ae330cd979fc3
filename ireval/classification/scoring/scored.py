"""What the results of one classifier share: any measure by name, its interval and a summary."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from ireval.classification.measures import MEASURES, Measure, Needs, parse, parse_all, settled
from ireval.classification.predictions.sampling import caption_of, conditions_of
from ireval.classification.reading.items import Items
from ireval.errors import InputError, note
from ireval.output.grid import Grid
from ireval.output.printable import Printable
from ireval.output.style import Style
from ireval.util import cached_property
from ireval.util.tables import Frame, from_records, to_pandas

if TYPE_CHECKING:
    import pandas as pd

Data = TypeVar("Data")
SUMMARY = {"measure": str, "value": float, "low": float, "high": float}


class Measured(Printable):
    """A result that gives any measure by its name, as `result[name]`."""

    _measures: list[Measure]  # those that it prints

    @abstractmethod
    def _measure(self, key: str) -> Measure: ...

    @abstractmethod
    def _value(self, measure: Measure) -> float: ...

    @abstractmethod
    def _interval(self, measure: Measure) -> tuple[float, float]: ...

    def __getitem__(self, key: str) -> float:
        return self._value(self._measure(key))

    def interval(self, measure: str) -> tuple[float, float]:
        """The confidence interval of a measure. The manual names the method for each.

        Parameters
        ----------
        measure : str
            Such as `accuracy`, `F1(macro)`, `recall(class=cat)`, `AUC` or `log_loss`.

        Returns
        -------
        low, high : float
            The ends. They are NaN for a count, and for a value that is undefined or infinite.

        References
        ----------
        Wilson (1927). Probable inference, the law of succession, and statistical inference. Journal
        of the American Statistical Association 22(158).

        Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 11. Chapman and Hall.

        Examples
        --------
        >>> from ireval import classification
        >>> report = classification.evaluate([1, 1, 1, 0, 0], [1, 1, 0, 0, 0])
        >>> report.interval("accuracy")
        (0.375..., 0.963...)
        """
        return self._interval(self._measure(measure))

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure, with its `value` and its interval from `low` to `high`."""
        return to_pandas(self._summary).set_index("measure")

    @cached_property
    def _summary(self) -> Frame:
        rows = [(each.name, self._value(each), *self._interval(each)) for each in self._measures]
        return from_records(rows, SUMMARY)

    def _conditions(self) -> str:
        return conditions_of(self.settings)


class Scored(Measured, Generic[Data]):
    """One classifier's predictions of one kind, on one test set."""

    _needs: ClassVar[Needs]

    def __init__(
        self, data: Data, settings: dict[str, Any], measures: Sequence[Measure] | None = None
    ) -> None:
        self._data, self.settings = data, settings
        chosen = parse_all(self._usual()) if measures is None else measures
        self._measures = settled(map(self._of_its_kind, chosen), data)
        self.notes = self._notes_on(self._measures)

    @abstractmethod
    def _usual(self) -> list[str]:
        """The measures to print if none is named."""

    @property
    @abstractmethod
    def _caption(self) -> str: ...

    def __getitem__(self, key: str) -> float:
        measure = self._measure(key)
        for message in self._notes_on([measure]) if measure not in self._measures else ():
            note(message)
        return self._value(measure)

    def _measure(self, key: str) -> Measure:
        return self._of_its_kind(parse(key)).on(self._data)

    def _of_its_kind(self, measure: Measure) -> Measure:
        if measure.needs != self._needs:
            names = [name.format(2) for name, own in MEASURES.items() if own.needs == self._needs]
            raise InputError(
                f"{measure.base} needs {measure.needs}, but these {self._needs} give only "
                + ", ".join(names)
            )
        return measure

    def _value(self, measure: Measure) -> float:
        return measure.value(self._data)

    def _interval(self, measure: Measure) -> tuple[float, float]:
        return measure.interval(self._data, self.settings["level"])

    def _notes_on(self, measures: Sequence[Measure]) -> list[str]:
        return list(dict.fromkeys(text for each in measures for text in each.notes(self._data)))

    def _told(self, items: Items) -> Self:
        """Put the notes about the input before its own, and issue them all."""
        self.notes = items.notes + self.notes
        self.settings |= items.settings
        for message in self.notes:
            note(message)
        return self

    def _tables(self, details: bool = False) -> dict[str, Frame]:
        return {"measures": self._summary}

    def _grids(self, style: Style, details: bool = False) -> list[Grid]:
        caption = f"{self._caption} {caption_of(self.settings)}".strip()
        return [style.grid(self._summary, caption=caption)]
