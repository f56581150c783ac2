"""What the date formats of Stata, SPSS and SAS say that a number means.

A date is stored as a day, a month or a year, and never as more exact than its format. So a week is
the month that holds its middle, and a quarter or a half-year is its year.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

Unit = Literal["milliseconds", "seconds", "days", "weeks", "months", "quarters", "half-years"]
TIME, DAY, MONTH, YEAR = map(len, ("2018-02-14 09:30:00", "2018-02-14", "2018-02", "2018"))
"""Each precision is the number of characters that it keeps of an ISO timestamp."""
PERIODS_PER_YEAR = {"weeks": 52, "months": 12, "quarters": 4, "half-years": 2}
"""Stata begins the weeks anew on each 1 January, and lengthens the 52nd."""


@dataclass(frozen=True)
class DateFormat:
    unit: Unit
    precision: int
    origin: datetime = datetime(1960, 1, 1)

    def write(self, number: float) -> str:
        """The number as an ISO date or, if it is out of range, as text that will be rejected."""
        try:
            return self._moment(number).isoformat(" ")[: self.precision]
        except (OverflowError, ValueError):
            return f"{number:g} {self.unit}"

    def _moment(self, number: float) -> datetime:
        if self.unit not in PERIODS_PER_YEAR:
            return self.origin + timedelta(**{self.unit: number})
        years, period = divmod(int(number // 1), PERIODS_PER_YEAR[self.unit])
        new_year = self.origin.replace(year=self.origin.year + years)
        if self.unit == "weeks":
            return new_year + timedelta(weeks=period, days=3)
        return new_year.replace(month=1 + period * 12 // PERIODS_PER_YEAR[self.unit])


DateFormats = Mapping[str, DateFormat]
"""Formats by a regular expression for their names. The first that matches is used."""

# %ty needs no entry, since its numbers are the years themselves.
STATA: DateFormats = {
    r"%-?t[cC].*": DateFormat("milliseconds", TIME),
    r"%-?t?d(.*[DdJj].*)?": DateFormat("days", DAY),
    r"%-?t?d.*[MmNnLlWw].*": DateFormat("days", MONTH),
    r"%-?t?d.*": DateFormat("days", YEAR),
    r"%-?tw.*": DateFormat("weeks", MONTH),
    r"%-?tm.*": DateFormat("months", MONTH),
    r"%-?tq.*": DateFormat("quarters", YEAR),
    r"%-?th.*": DateFormat("half-years", YEAR),
}
SPSS_ORIGIN = datetime(1582, 10, 14)
SPSS: DateFormats = {
    r"DATETIME|YMDHMS": DateFormat("seconds", TIME, SPSS_ORIGIN),
    r"[AEJS]?DATE": DateFormat("seconds", DAY, SPSS_ORIGIN),
    r"MOYR|WKYR": DateFormat("seconds", MONTH, SPSS_ORIGIN),
    r"QYR": DateFormat("seconds", YEAR, SPSS_ORIGIN),
}
SAS: DateFormats = {
    r"DATETIME|(DATE|MDY)AMPM|(E|B|IS)8601(D[TXZ]|LX)|NLDATM|EURDFDT": DateFormat("seconds", TIME),
    r"DTDATE|DTWKDATX|(E|B|IS)8601DN": DateFormat("seconds", DAY),
    r"DTMONYY": DateFormat("seconds", MONTH),
    r"DTYEAR|DTYYQC": DateFormat("seconds", YEAR),
    r"DATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(WEEK|WORD)DAT[EX]|(E|B|IS)8601DA|JULIAN"
    r"|NLDATE[LMSW]?|EURDF(DD|DE|WDX|WKX)": DateFormat("days", DAY),
    r"MONYY|YYMON|(MMYY|YYMM)[CDNPS]?|NLDATEYM|EURDFMY": DateFormat("days", MONTH),
    r"YEAR|YYQR?[CDNPS]?|NLDATEY[QR]": DateFormat("days", YEAR),
}


def date_format(name: str | None, formats: DateFormats) -> DateFormat | None:
    """The date format of this name, whatever its width, or None if it is not a date format.

    >>> date_format("MONYY7", SAS).write(17988), date_format("%tw", STATA).write(-1)
    ('2009-04', '1959-12')
    """
    fitting = (
        f for pattern, f in formats.items() if re.fullmatch(rf"({pattern})[\d.]*", name or "")
    )
    return next(fitting, None)
