"""Writes churn.csv: the subscribers of an imaginary internet provider, from a fixed seed."""

import math
import random
from collections.abc import Iterator
from pathlib import Path

SEED = 0
CUSTOMERS, STILL_OPEN = 2000, 100  # the last few have yet to decide, so their answer is empty
# Each level's share of the customers, and what it adds to the log odds of leaving.
CONTRACTS = {"monthly": (0.5, 1.0), "one year": (0.3, -0.5), "two years": (0.2, -1.5)}
PAYMENTS = {"direct debit": (0.5, -0.2), "card": (0.35, 0.0), "invoice": (0.15, 0.4)}
PLANS = {"basic": 25, "fast": 40, "fibre": 60}  # the list price of a month
REGIONS = ("north", "south", "east", "west")  # which tell nothing


def _draw(draws: random.Random, levels: dict[str, tuple[float, float]]) -> str:
    return draws.choices(list(levels), [share for share, _ in levels.values()])[0]


def lines() -> Iterator[str]:
    draws = random.Random(SEED)
    yield "customer,region,plan,contract,payment,months,monthly_bill,support_calls,usage_gb,churn"
    for number in range(CUSTOMERS + STILL_OPEN):
        region, plan = draws.choice(REGIONS), draws.choice(list(PLANS))
        contract, payment = _draw(draws, CONTRACTS), _draw(draws, PAYMENTS)
        months = min(1 + int(draws.expovariate(1 / 24)), 120)
        markup = draws.gauss(0, 0.15)
        calls = int(draws.expovariate(1 / 1.6))
        usage = draws.lognormvariate(4.6, 0.7)
        odds = CONTRACTS[contract][1] + PAYMENTS[payment][1] - 0.65 * math.log(months) - 0.9
        odds += 0.55 * min(calls, 6) + 3 * markup + 1.2 * (usage < 45)
        left = "yes" if draws.random() < 1 / (1 + math.exp(-odds)) else "no"
        bill = PLANS[plan] * math.exp(markup)
        cells = region, plan, contract, payment, months, f"{bill:.2f}", calls, round(usage)
        answer = left if number < CUSTOMERS else ""
        yield ",".join(map(str, (f"C{draws.randrange(16**6):06X}", *cells, answer)))


if __name__ == "__main__":
    Path(__file__).with_name("churn.csv").write_bytes("\n".join([*lines(), ""]).encode())
