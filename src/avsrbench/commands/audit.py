"""Say where a number came from, compute it again, and say whether it is stale.

  avsrbench audit lrs --row AV-HuBERT --column "LRS2 / VO"
  avsrbench audit 38.00

Rows and columns have the names of the table's CSV. Case and spaces do not matter, and a model's name in the config
stands for its label. A figure's points are named as in the figure's CSV.
"""

import argparse
import json
import os

from avsrbench.audit.opening import add_results_arguments, open_results
from avsrbench.collector import collector_paused

_SHOWN = 3  # of each long list
_AUDITED = 3  # of the different computations that print the same number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="TABLE|NUMBER", help="a table or figure, or a number as it is printed")
    parser.add_argument("--row", help="needed if the table has several")
    parser.add_argument("--column", help="likewise")
    parser.add_argument("--thorough", action="store_true", help="hash large files too, and score the hypotheses again")
    add_results_arguments(parser)


@collector_paused()
def run(options: argparse.Namespace) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting NumPy's threads takes longer than the sums
    from avsrbench.audit.cell import FORMAT, Auditor, audit_text, checked_text, summary
    from avsrbench.audit.lookup import as_number, cell_named, cells_printing

    number = None if options.row or options.column else as_number(options.subject)
    with open_results(options.configfile, options.results) as results:
        if number is None:
            cells = [cell_named(results, options.subject, options.row, options.column)]
        else:
            cells = cells_printing(results, number)
        # The same computation stands in several tables; its first cell speaks for it.
        distinct = [cell for n, cell in enumerate(cells) if all(cell.spec != other.spec for other in cells[:n])]
        auditor = Auditor(results, options.thorough)
        audits = [auditor.audit(cell) for cell in (cells if options.all else distinct[:_AUDITED])]
    if options.json:
        found = audits[0] if number is None else {"matches": list(map(summary, cells)), "audits": audits}
        print(json.dumps({**FORMAT, **found, "checked": auditor.checked()}))
        return
    shown = None if options.all else _SHOWN
    if len(cells) > 1:
        print(f"{len(cells)} cells match. {len(audits)} audited below; name another by its table, --row and --column.")
        print(*(f"  {cell.cell.printed}  {cell.address}" for cell in cells), "", sep="\n")
    print(*(audit_text(audit, shown) for audit in audits), checked_text(auditor.checked(), shown), sep="\n\n")
