"""Which names count as a tie between two parts, and what is shown of them."""

import pytest

from copair.workflows.review.change.parts import Part
from copair.workflows.review.change.shared_names import listings


def part(path, *rows):
    numbered = [f"{row[0]}{number}| {row[1:]}" for number, row in enumerate(rows, 1)]
    return Part(files=[path], pieces=["\n".join([f"=== {path} (modified)", *numbered])])


def names(*parts, whole_files=False):
    return [listing.split()[1] for listing in listings(list(parts), whole_files=whole_files)]


@pytest.mark.parametrize(
    "definition",
    [
        "    async def charge(self, cents):",
        "func (a *Account) charge(cents int) error {",
        "pub(crate) fn charge<T>(cents: T) {",
        "export const charge = (cents) => {",
        "export default function charge(cents) {",
        "static int *charge(struct account *a,",
        "    public static List<Bill> charge(int cents) {",
        "type charge struct {",
        "#define charge(x) (x)",
        "charge: int = 3",
    ],
)
def test_a_changed_definition_is_tied_to_its_use_in_another_part(definition):
    assert names(part("bank", f"+{definition}"), part("shop", "     if charge(1):")) == ["charge"]


def test_an_edit_inside_a_function_is_shown_with_the_caller():
    bank = part("bank.py", " def fee(price):", "-    return price", "+    return price * 100", "+    # now in cents")
    shop = part("shop.py", "+    total = fee(price)")
    assert listings([bank, shop], whole_files=False) == [
        "## fee\n=== bank.py (part 1)\n 1| def fee(price):\n-2|     return price\n+3|     return price * 100\n"
        "=== shop.py (part 2)\n+1|     total = fee(price)"
    ]


def test_what_is_removed_and_still_used_comes_first():
    bank = part("bank.py", "+def a_new():", "-def b_edited(x):", "+def b_edited(y):", "-def c_gone():")
    assert names(bank, part("shop.py", "+    c_gone(b_edited(a_new()))")) == ["c_gone", "b_edited", "a_new"]


def test_a_key_that_nothing_defines_is_a_tie_too():
    assert names(part("app.yml", "-  retry_limit: 3"), part("app.py", "     get('retry_limit')")) == ["retry_limit"]


def test_plain_words_and_untouched_names_are_no_tie():
    rows = [" def old_name():", "     pass", " def other():", "+    return value"]
    assert names(part("a.py", *rows), part("b.py", "     old_name()", "+    return value")) == []


def test_a_name_that_many_files_define_is_no_tie():
    assert names(*(part(f"test_{number}.py", "+def set_up():") for number in range(3))) == []


def test_whole_files_have_ties_without_any_edit():
    assert names(part("a.py", " def fee():"), part("b.py", "     fee()"), whole_files=True) == ["fee"]
