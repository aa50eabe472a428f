"""Masking: the share of planted details that it hides, how its time grows, and what it adds to a report's time."""

import argparse
import random
import re
import string
import time
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from unittest.mock import patch

from benchmarks.common import machine, rows_of, splits, with_class
from owl_core import Classifier, reporting
from owl_core.preparation import mask, masking

PEOPLE = ["maria gonzalez", "li wei", "sean o'neill", "jürgen weiß", "priya nair", "anne-marie dubois", "ola nowak"]
STREETS = [
    "{n} Elm Road, Leeds LS{d} {d}AB", "Flat {d}, {n} Queen's Gardens, London SW1A {d}AA",
    "{n} Kingsway, Hove BN3 {d}TQ",
    "{n}{d} N. Maple Ave, Apt {d}B, Springfield, IL {zip}", "{n} West 42nd Street, New York, NY {zip}-1234",
    "{n} Wellington St, Ottawa, ON K1A {d}B1", "{d}/{n} George Street, Sydney NSW 200{d}",
    "Hauptstraße {n}, {zip} Köln",
    "Berliner Str. {n}a, {zip} München", "{n} rue de la République, {zip} Lyon", "Calle de Alcalá {n}, {zip} Madrid",
    "Via Giuseppe Verdi {n}, {zip} Milano", "Keizersgracht {n}, 101{d} CJ Amsterdam",
    "ul. Długa {n}, 00-23{d} Warszawa",
    "Rua Augusta, {n}, São Paulo, {zip}-100", "{n} MG Road, Bengaluru 56000{d}", "Storgatan {n}, 114 5{d} Stockholm",
    "〒100-000{d} 東京都千代田区千代田{d}-{d}",
]  # fmt: skip
BIRTHS = ["%d/%m/%Y", "%m/%d/%y", "%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y", "%Y年%m月%d日"]
BIRTH_CUES = ["DOB: ", "date of birth ", "I was born on ", "d.o.b. ", "my birthday is ", "Geburtsdatum: ", "née le "]
LINKS = [
    "https://www.linkedin.com/in/{user}", "facebook.com/{user}", "https://x.com/{user}", "https://{user}.github.io",
    "https://shop.example.com/orders?customer={code}", "www.example.org/reset/{code}", "https://t.me/{user}",
]  # fmt: skip
REFERENCES = ["#########", "??-####-######", "1Z???###########", "###-#######-#######", "INC#######", "??######?"]
# The patterns of each country's account numbers, in which # is a digit and ? a letter.
IBANS = {
    "GB": "????" + "#" * 14,
    "DE": "#" * 18,
    "FR": "#" * 23,
    "NL": "????" + "#" * 10,
    "IT": "?" + "#" * 22,
    "NO": "#" * 11,
}
REGIONS = ["US", "GB", "DE", "FR", "ES", "IT", "NL", "AU", "IN", "BR", "CN", "JP", "SE", "PL", "SG", "ZA", "MX", "NO"]
FULL_WIDTH = {code: code + 0xFEE0 for code in b"0123456789@"}
STYLES: list[Callable[[str], str]] = [
    str, str, str, str.lower, str.upper,
    lambda text: text.translate(FULL_WIDTH), lambda text: text.replace(" ", "\xa0"),
]  # fmt: skip
REPEATED = ["1", "@", "1 ", "4111 ", "a@", "a.", "a-", "@a", "GB82 ", "1 Elm ", "Mr ", "dob ", "www.", "(", " ", "路1"]


def filled(pattern: str, rng: random.Random) -> str:
    return re.sub("[#?]", lambda sign: rng.choice(string.digits if sign[0] == "#" else string.ascii_uppercase), pattern)


def in_fours(number: str, gap: str) -> str:
    return gap.join(re.findall(".{1,4}", number))


def card(rng: random.Random) -> str:
    digits = filled(rng.choice(["4" + "#" * 14, "55" + "#" * 13, "37" + "#" * 12, "62" + "#" * 16]), rng)
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return in_fours(f"{digits}{-total % 10}", rng.choice(["", " ", "-", ".", "  ", " - "]))


def iban(rng: random.Random) -> str:
    country = rng.choice(list(IBANS))
    account = filled(IBANS[country], rng)
    check = 98 - int("".join(str(int(sign, 36)) for sign in f"{account}{country}00")) % 97
    return in_fours(f"{country}{check:02}{account}", rng.choice(["", " ", "-"]))


def phone(rng: random.Random) -> str:
    import phonenumbers  # Only here, so that the report is the first to load it.

    number = phonenumbers.example_number_for_type(rng.choice(REGIONS), rng.choice([0, 1]))
    assert number is not None
    written = phonenumbers.format_number(number, rng.choice([0, 1, 2]))
    return (written[:-2] + filled("##", rng)).replace(" ", rng.choice([" ", " ", "-", ".", ""]))


def details(rng: random.Random) -> dict[str, tuple[str, str]]:
    """Return one detail of each kind, with the words that come before it."""
    user = re.sub(r"[^a-z]+", rng.choice(["", "_", "."]), rng.choice(PEOPLE)) + filled(rng.choice(["", "##"]), rng)
    local = rng.choice(PEOPLE).replace(" ", rng.choice([".", "_", "+"]))
    born = date(1940, 1, 1) + timedelta(rng.randrange(25_000))
    street = rng.choice(STREETS).format(n=rng.randint(1, 250), d=rng.randint(1, 9), zip=filled("#####", rng))
    return {
        "e-mail address": ("", f"{local}@{rng.choice(['example.com', 'mail.example.co.uk', 'bücher.example'])}"),
        "phone number": ("", phone(rng)),
        "card number": ("", card(rng)),
        "IBAN": ("", iban(rng)),
        "account number": ("account ", filled(rng.choice(["########", "##-##-## ########", "####-######-##"]), rng)),
        "address": ("", street),
        "date of birth": (rng.choice(BIRTH_CUES), born.strftime(rng.choice(BIRTHS))),
        "handle": ("", f"@{user}"),
        "link": ("", rng.choice(LINKS).format(user=user, code=filled("?#??##?#", rng))),
        "reference": ("", filled(rng.choice(REFERENCES), rng)),
    }


def print_planted(texts: list[str], seed: int) -> None:
    """Plant each detail between two words. It counts as masked only if no word or number of it is left."""
    rng, planted, masked = random.Random(seed), Counter[str](), Counter[str]()
    for _ in range(30):
        for kind, (cue, detail) in details(rng).items():
            words, detail = rng.choice(texts).split(" "), rng.choice(STYLES)(detail)
            place = rng.randint(0, len(words))
            before, after = " ".join([*words[:place], cue]), " ".join([rng.choice(["", ",", "."]), *words[place:]])
            result = mask(before + detail + after)
            left = (_words(result) - _words(before + after)) & _words(detail)
            planted[kind] += 1
            masked[kind] += not left
            if left:
                print(f"  missed {detail!r}: {' '.join(left)}")
    print(f"seed {seed}: {masked.total()} of {planted.total()} masked; missed {dict(planted - masked) or 'none'}")


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", re.sub(r"\[[a-z ]+\]", " ", text)))


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def print_growth(prose: str, length: int) -> None:
    mask(prose)
    for piece in [prose, *REPEATED]:
        short, long = (cpu_seconds(mask, (piece * size)[:size] + " 1 @.") for size in (length, 8 * length))
        print(f"{piece[:8]!r:12} 8 times the length takes {long / short:.1f}× as long, {long:.3f} s")


def print_report_cost(name: str, size: int) -> None:
    """Time reports with and without masks. The first with masks also compiles the patterns."""
    rows, classifier = splits(name), Classifier()
    examples = with_class(rows["train"])[:300]
    classifier.add(examples["text"], examples["label"])
    files = {name: rows["test"][["text"]][:size]}

    def report() -> None:
        reporting.to_html(reporting.build(classifier, files, text_column="text"))

    def without_masks() -> float:
        with patch.object(masking, "_details", lambda text: []):
            return cpu_seconds(report)

    without_masks()  # This loads everything else that a report needs.
    before, first, later, after = without_masks(), cpu_seconds(report), cpu_seconds(report), without_masks()
    plain = (before + after) / 2
    print(f"a report on {len(files[name]):,} texts takes {before:.2f} and {after:.2f} s without masks")
    print(f"with masks: {first / plain:.2f}× as long the first time, and {later / plain:.2f}× afterwards")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["report", "planted", "growth"], help="report, planted or growth")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--data", default="airline_complaints", help="The data set of the report.")
    parser.add_argument("--rows", type=int, default=2000, help="How many texts the report covers.")
    parser.add_argument("--length", type=int, default=4000, help="The characters of the shorter text.")
    asked = parser.parse_args()
    print(machine())
    if "report" in asked.parts:
        print_report_cost(asked.data, asked.rows)
    if "planted" in asked.parts:
        sources = ("airline_complaints", "it_tickets", "patient_comments")
        real = [text for name in sources for text in rows_of(name)["text"][:1000]]
        for seed in asked.seeds:
            print_planted(real, seed)
        bills = rows_of("congress_bills")["text"]
        print(f"congress_bills: {(bills.map(mask) != bills).mean():.1%} of {len(bills):,} texts touched")
    if "growth" in asked.parts:
        print_growth(" ".join(rows_of("it_tickets")["text"][:20])[:2000], asked.length)
