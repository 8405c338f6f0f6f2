tasks:
  - seq: 1
    title: Write report.md
    items:
      - id: total
        title: It states the total revenue that the spreadsheet adds up to
        command: python3 "$CHECKS/total.py"
      - id: cited
        title: It cites at least two pages, and only pages that were read
        command: python3 "$CHECKS/cited.py"
      - id: faithful
        title: Each claim is borne out by its source
        method: Read each cited page under $SOURCES, and the sheet under $INPUTS.
        passCondition: Every figure and claim is in the source that it cites, and means the same there.
    files:
      - path: total.py
        content: |
          import csv, os, re, sys
          from decimal import Decimal
          from pathlib import Path

          sheet = Path(os.environ["INPUTS"], "plain/sales.xlsx/Week.csv")
          rows = csv.DictReader(sheet.read_text(encoding="utf-8").splitlines())
          total = sum(Decimal(row["Revenue"]) for row in rows if row["Product"] != "Total")
          report = Path("report.md").read_text(encoding="utf-8").replace(",", "")
          if total not in map(Decimal, re.findall(r"\d+(?:\.\d+)?", report)):
              sys.exit(f"The revenue adds up to {total}, and the report does not say so.")
      - path: cited.py
        content: |
          import os, re, sys
          from pathlib import Path

          pages = Path(os.environ["SOURCES"]).glob("*.txt") if "SOURCES" in os.environ else []
          read = {page.read_text(encoding="utf-8").split()[1] for page in pages}
          report = Path("report.md").read_text(encoding="utf-8")
          cited = {url.rstrip(".,;:") for url in re.findall(r"https?://[^\s<>()\[\]#]+", report)}
          if cited - read:
              sys.exit(f"Cited, but never read: {', '.join(sorted(cited - read))}")
          if len(cited) < 2:
              sys.exit("It cites fewer than two pages.")
