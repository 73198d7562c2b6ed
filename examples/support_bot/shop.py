"""Stands for the shop's own systems. The orders and the people are made up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    id_number: str
    courier_says: str
    refunded: bool = False


ORDERS = {
    "1042": Order("8001015009087", "at the Durban depot, due on Friday"),
    "2077": Order("9202204720083", "returned to the shop", refunded=True),
}


def is_owner(order: str, id_number: str) -> bool:
    digits = "".join(filter(str.isdigit, id_number))
    return order in ORDERS and ORDERS[order].id_number == digits
