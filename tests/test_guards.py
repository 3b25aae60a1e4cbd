"""The guards: each kind of fault is caught, and a faithful rewording of the same source is not."""

import csv
import time
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from paraphrase_rl.generation import guards
from paraphrase_rl.generation.guards import clumsiness
from paraphrase_rl.generation.guards.reading import Reading
from paraphrase_rl.text import tokens
from paraphrase_rl.text.surface import Source

VALID = Path(__file__).parents[2] / "shared" / "data" / "general" / "valid.tsv"


def guard_for(text, keep=(), unknown=(), known_names=()):
    vocabulary = set(tokens.tokenize(text)) - set(unknown)
    source = Source.read(tokens.normalize(text), vocabulary, True)
    phrases = [Source.read(phrase, vocabulary, True).words for phrase in keep]
    return guards.Guard.build(source, phrases, vocabulary, known_names)


def pairs(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


FAULTS = {
    "repeated the input": """
        what's my credit rating | What is my credit rating?
        I can't go, and he won't. | i cannot go and he will not
        She's left. | She has left!
        why dont you e-mail me | Why don’t you email me?
        why ca n't i -lrb- ever -rrb- swim ? | Why can't I (ever) swim?
    """,
    "changed the mood": """
        Please cancel my subscription. | How can I cancel my subscription?
        Please cancel my subscription. | I cancel my subscription.
        My order hasn't arrived yet. | Is it true that my order hasn't arrived yet?
        My order hasn't arrived yet. | Hasn't my order arrived yet.
        what's my credit rating | my credit rating is good
        what's my credit rating | show me my credit rating
        give my location to stan | how do i give my location to stan
        hey, do i have any messages | i have messages
        do sharks have bones | sharks have bones
        do i get a refund if it rains | if it rains i get a refund
        if i lose my card what do i do | i lose my card
        Defrost the chicken. | The chicken is defrosted.
        If it rains, close the door. | If it rains, the door closes.
        Don't open the door. | I don't open the door.
        The shop is open. | The shop is open now?
    """,
    "changed a number": """
        What do I wear when it is -15 degrees? | What do I wear when it's 15 degrees?
        My balance is -$20. | I have a balance of $20.
        Set an alarm for 7:30 am | Set an alarm for 7:13 am
        Book twenty-five seats. | Reserve 20 seats.
        Book one seat. | Reserve two seats.
        Wait for one hour. | Wait for hours.
        It costs 1.5 million. | The cost is 1.5 billion.
        Dial 007. | Call 7.
    """,
    "changed a unit": """
        What do I wear when it is 15 degrees? | What do I wear when I'm 15 years old?
        Set an alarm for 7:30 am | Set an alarm for 7:30
        Set an alarm for 7:30 am | Make an alarm for 7:30 p.m.
        Wake me at 7. | Wake me up at 7pm.
        Buy it for $5. | Purchase it for €5.
        Buy it for $5. | Purchase it for 5.
        Is 20% enough? | Is 20 sufficient?
        Lose 5kg in 3 weeks. | Lose 3 kg in 5 weeks.
        Heat it to 90 °C. | Warm it to 90 °F.
    """,
    "changed an expression": """
        How do I work out 48 / 6 + 7? | How can I work out 48 + / 6 + 7?
        What is 48 + 6? | What's 48 - 6?
        Solve 2x + 3 = 9. | Work out 2x + 9 = 3.
        What is (1+2)*3? | How much is 1+(2*3)?
    """,
    "changed an emoji": """
        How can I make friends in a new city? 😢 | How do I make friends in a new city?
        What does 🙃 mean? | What is the meaning of 🔥?
        I am back. | I have returned. 👍🏽
    """,
    "changed an address": """
        Open https://example.com/aB?x=1. | Visit https://example.com/ab?x=1.
        Write to ann+work@example.org. | Send a note to work@example.org.
    """,
    "changed an identifier": """
        How do I get version 2.11.4? | How can I get version 2.11.5?
        Where is order AB-1234? | Where can I find order AB-1243?
        Rename user_id. | Give user id a new name.
        Open notes.txt. | Show notes.text.
        How do I learn C++? | How can I learn C#?
        Say hello to {name}. | Greet name.
        Call 555-1234. | Ring 1234-555.
    """,
    "changed a negation": """
        My order hasn't arrived yet. | My order has arrived.
        i dont like it | i like it
        Tea with sugar is fine. | Tea without sugar is fine.
    """,
    "changed a name": """
        Why don't U.S. adults get a Ph.D.? | Why do U.S. adults not get a Ph?
        Why don't U.S. adults get a Ph.D.? | Why do U.K. adults not get a Ph.D.?
        I live in a big city. | I live in London.
        I live in Austria. | My home is in Australia.
        meet me on monday | see me on tuesday
        is it going to rain today | will it rain tomorrow
        Tom is tired. | John is weary.
        He is tired. | Tom is weary.
        I ate at McDonald's. | I dined at McDonald.
    """,
    "swapped roles": """
        Why do dogs chase cats? | Why do cats chase dogs?
        The cat chased the mouse. | The cat was chased by the mouse.
        Why do dogs chase cats? | What makes cats chase dogs?
        Tom loves Mary. | Mary adores Tom.
        Tom loves Mary. | Tom is loved by Mary.
        Tom gave a book to Mary. | Mary handed a book to Tom.
        Jakarta is the capital of Indonesia. | Indonesia is the capital of Jakarta.
        Jakarta is the capital of Indonesia. | Jakarta's capital is Indonesia.
        Book a flight from Oslo to Lima. | Reserve a flight from Lima to Oslo.
        How do I convert a list to a string? | How can I turn a string into a list?
        Buy 5 apples and 3 pears. | Get 3 apples and 5 pears.
        What is 10 divided by 2? | How much is 2 divided by 10?
        move money from savings to checking | transfer money from checking into savings
        Ann is taller than Bob. | Bob is taller than Ann.
    """,
    "changed a direction": """
        How do I upgrade to version 2.11.4? | How do I upgrade from version 2.11.4?
        How do I upgrade to version 2.11.4? | How can I upgrade my version 2.11.4?
        How do I upgrade to version 2.11.4? | How do I upgrade my version of 2.11.4?
        How do I convert a list to a string? | How can I convert a list of string?
        give my location to stan | give my location of stan
        move money from savings | transfer money into savings
        How do I send money to John? | How can I send money for John?
        Move photos from my phone to my laptop. | Move photos on my phone on my laptop.
        What can I buy for $5? | How can I buy $5?
        Turn on the light. | Switch the light off.
        Call me before 5 pm. | Ring me after 5 pm.
        I need at least 3 rooms. | I need at most 3 rooms.
    """,
    "dropped a clause": """
        My router keeps dropping the signal. How can I fix it? | How can I fix it?
        Close the window and lock the door. | Shut the window.
        I stayed home because the roads were icy. | I remained at home.
    """,
    "dropped a word": """
        My router keeps dropping the signal. How can I fix it? | How do I fix my router dropping?
        How do I convert a list to a string? | How do I convert a string?
        How do I convert a list to a string? | What is the best way to change a string?
        How do I convert a list to a string? | How can I convert to a string?
        what's my credit rating | what is the credit rating
        add milk to my shopping list | add milk
    """,
    "repeated a word": """
        Why can’t I lose 5\u00a0kg? | Why can’t I lose 5 kg 5 kg?
        Set an alarm for 7:30 am | Set an alarm for 7:30 am 7:30
        Why can't I lose 5 kg? | Why can't I lose 5 kg to lose weight?
        How do I get version 2.11.4? | How do I get my version of version 2.11.4?
        Where is the station? | Where can I find the the station?
        What can I buy for $5? | What can I get for $$5?
    """,
    "added words at the end": """
        How do I send money to John? | How do I send money to John started?
        what's my credit rating | what is my credit rating? how do i use it
        How do I work out 48 / 6 + 7? | How do I work out 48 / 6 + 7 out?
    """,
    "left a stray word": """
        How do I send money to John? | How can I send money to John I?
        Why don't many U.S. adults get a Ph.D.? | Why don't U.S. get a Ph.D adults.?
        Is 20% a good tip? | Is 20% of% a good tip?
        Is it far to St. Louis? | Is it far to a St. Louis?
        How do I dress when it is cold? | How do I dress when I is cold?
        How do I reset my password? | How can I reset the my password?
        How do I reset my password? | How can I reset my password and?
        How do I reset my password? | How can I reset my password for?
        How do I reset my password? | How can I reset (my password?
    """,
}

FAITHFUL = """
    do sharks have bones | does a shark have any bones
    Whatever you do, don't forget this. | Don't forget this, no matter what you do.
    No matter who calls, take a message. | Take a message, whoever calls.
    Additional openings improve cooling. | Cooling is improved by extra openings.
    Technical faults delay trains. | Trains are delayed by mechanical faults.
    have groceries delivered today | get groceries delivered today
    please turn the tv off when this ends | when this is over please switch off the tv
    The man, who has left, is due on Monday. | On Monday the man, who has left, is due.
    Please cancel my subscription. | Cancel my subscription, please.
    Please cancel my subscription. | Terminate my subscription.
    My order hasn't arrived yet. | My order has yet to arrive.
    can you tell me my balance | what is my balance
    what's my credit rating | How good is my credit rating?
    give my location to stan | share my location with stan
    When I was young, I swam. | I swam when I was young.
    If it rains, close the door. | Shut the door if it rains.
    What a nice day! | It is a lovely day!
    Jakarta is the capital of Indonesia. | Indonesia's capital is Jakarta.
    Jakarta is the capital of Indonesia. | The capital of Indonesia is Jakarta.
    Tom loves Mary. | Mary is loved by Tom.
    Dogs chase cats. | Cats are chased by dogs.
    Tom and Mary left. | Mary and Tom departed.
    Do you want tea or coffee? | Do you want coffee or tea?
    Tom gave a book to Mary. | Tom gave Mary a book.
    Tom gave a book to Mary. | Mary received a book from Tom.
    How do I send money to John? | How can I send John money?
    Book a flight from Oslo to Lima. | Reserve a flight to Lima from Oslo.
    Mars has a radius of 3390 km. | The radius of Mars is 3,390 kilometres.
    Eat before you swim. | Swim after you eat.
    I started to write a book. | I started writing a book.
    Buy 5 apples and 3 pears. | Get three pears and five apples.
    It holds 125 people. | It seats one hundred and twenty-five people.
    It costs $2,500,000. | The price is 2.5 million dollars.
    It is -15 degrees. | It's minus fifteen degrees.
    Set an alarm for 7:00 am. | Set an alarm for seven in the morning.
    Wake me at 6 a.m. | Wake me up at 6am.
    Wait for 5 minutes. | Wait five minutes.
    I want to talk to Ann. | I want to talk with Ann.
    Which is the way to improve English? | Which is the way of improving English?
    Dinner is ready. | Supper, which we cooked, is ready.
    He is American. | He is an American.
    Where is the old station? | Where is the old station located?
    Do it, whether you like it or not. | Whether you like it or not, do it.
    Rate this book 4 out of 6. | Give this book a 4 out of 6.
    Tom isn't my name. | My name isn't Tom.
    The heir of Abner W. Sibal was Don Irwin. | Abner W. Sibal's heir was Don Irwin.
    Wait 1 hour. | Wait for an hour.
    Prices rose 20%. | Prices went up by twenty per cent.
    It weighs 5-10 kg. | It weighs between 5 kg and 10 kg.
    She is 15. | She is fifteen years old.
    Come on May 3rd. | Come on the third of May.
    How do I work out 48 / 6 + 7? | How can I calculate 48/6+7?
    How can I make friends? 😢 | How do I make friends? 😢
    Open https://example.com/aB?x=1. | Go to https://example.com/aB?x=1
    Why do U.S. adults get a Ph.D.? | Why do adults in the United States earn a PhD?
    I like the food of India. | I enjoy Indian food.
    Where is Sam's dog? | Where can I find Sam's dog?
    Where is Sam's dog? | Where is the dog of Sam?
    I can't come. | I am unable to come.
    It is not possible. | It is impossible.
    I don't like cats and I don't like dogs. | I like neither cats nor dogs.
    Is it raining or not? | Is rain falling?
    My router drops the signal. How can I fix it? | How can I fix my router, which drops the signal?
    Paris is bigger than Lyon. | The city of Paris is larger than the city of Lyon.
    There are trivial issues. | Minor troubles are present.
    What does it do? | What is it for?
"""


@pytest.mark.parametrize(
    ("source", "candidate", "objection"),
    [(*pair, objection) for objection, table in FAULTS.items() for pair in pairs(table)],
)
def test_a_fault_is_named(source, candidate, objection):
    assert guard_for(source).objection(candidate) == objection


@pytest.mark.parametrize(("source", "candidate"), pairs(FAITHFUL))
def test_a_faithful_rewording_passes(source, candidate):
    assert guard_for(source).objection(candidate) is None


@pytest.mark.parametrize(
    ("candidate", "objection"),
    [
        ("why can ann not spend two days in paris", None),
        ("why ca n't Ann stay 2 days in paris !", "repeated the input"),
        ("why can ann spend 2 days in paris", "changed a negation"),
        ("why ca n't ann never spend 2 days in paris", "changed a negation"),
        ("why ca n't ann spend 3 days in paris", "changed a number"),
        ("why ca n't ann spend days in paris", "changed a number"),
        ("why ca n't ann spend 2 days in rome", "changed a name"),
        ("why ca n't ann spend 2 days in paris and rome", "changed a name"),
        ("why ca n't paris spend 2 days in ann", "swapped roles"),
        ("why ca n't ann spend 2 nights in paris", "lost a protected word"),
        ("why ca n't ann spend 2 days in paris for days", "repeated a word"),
    ],
)
def test_a_word_level_model_s_output(candidate, objection):
    guard = guard_for("Why can't Ann stay 2 days in Paris?", ["days"], known_names={"rome"})
    assert guard.objection(guard.source.write(candidate.split(), {})) == objection


def test_a_name_keeps_its_possessive():
    assert guard_for("Where is Sam's dog?").objection("Where is Sam dog?") == "changed a name"


def test_a_word_that_the_model_never_saw_is_a_name_unless_it_looks_ordinary():
    guard = guard_for("is zorblax exhilarating", unknown=["zorblax", "exhilarating"])
    assert guard.objection("is zorblax exciting") is None
    assert guard.objection("is zorblex exciting") == "changed a name"


def test_a_protected_phrase_is_kept_to_the_letter():
    guard = guard_for("Buy 5 (red) apples.", keep=["5 (red)", "pears"])
    assert guard.objection("Get 5 (red) apples.") is None
    assert guard.objection("Get five (red) apples.") == "lost a protected word"


def test_the_search_must_produce_what_only_copying_gives():
    guard = guard_for("Can I pay Ann $5 🔥 by 7:30 am for a zib?", ["pay"], ["zib"])
    assert guard.required == {"pay", "ann", "$", "5", "🔥", "7:30", "am", "zib"}


def test_loaded_words():
    words = "rome i 15 fifteen one n't don't dont never nice the".split()
    loaded = [word for word in words if guards.is_loaded(word, {"rome", "i"})]
    assert loaded == "rome 15 fifteen n't don't dont never".split()


@pytest.mark.parametrize("text", ["", " ", "?!"])
def test_an_empty_candidate_is_rejected(text):
    assert guard_for("Hello there.").objection(text) == "had no words"


@pytest.mark.skipif(not VALID.is_file(), reason="the public corpora are not in ../shared")
def test_most_of_people_s_paraphrases_pass():
    with VALID.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    passed = sum(guard_for(source).objection(target) is None for source, target in rows)
    assert passed > 0.89 * len(rows)


PIECES = (
    "Tom Mary to from by of a the I not n't 's ' one hundred and minus - 5 0 . , ? ( $ % am 7:30 "
    "1.2.3 + x U.S. 😢 on off before after please what do loves k ² ٣ İ -lrb- 1,000 .5 __ \ud800"
).split()
TEXTS = st.text(max_size=30) | st.builds(
    str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(PIECES), max_size=10)
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(TEXTS, TEXTS)
@example("", "9" * 5000 + " thousand")
@example("I need it.", "Needing, I need it.")
def test_any_text_gets_an_answer_and_no_text_is_its_own_paraphrase(source, candidate):
    guard = guard_for(source)
    guard.objection(candidate)
    assert guard.objection(source) in ("repeated the input", "had no words")


@pytest.mark.parametrize("piece", ["a", "1", "a.", "1+", "1-", "(", "one ", "a b ", "Ab Cd. "])
def test_a_degenerate_candidate_does_not_stall(piece):
    guard, start = guard_for("Where is the station?"), time.process_time()
    assert guard.objection(piece * 5000) is not None
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("source", "candidate", "expected"),
    [
        ("How do I reset my password?", "How can I reset password?", "dropped an article"),
        ("Convert a list to a string.", "Turn a list into string.", "dropped an article"),
        ("Please make a request.", "Please go on to request it.", None),
        (
            "It keeps failing. How can I fix it?",
            "Does it keep failing? How do I fix it?",
            "changed the mood",
        ),
        ("What is tax, and why pay it?", "What is tax? Why pay it?", None),
        ("Please cancel my order.", "Please cancel my order, please.", "repeated a word"),
    ],
)
def test_the_cheapest_ways_to_differ_are_closed(source, candidate, expected):
    assert guard_for(source).objection(candidate) == expected


@pytest.mark.parametrize(
    ("source", "candidate", "turns"),
    [
        ("I have no money.", "Money isn't something I have.", 1),
        ("Tom grew up in an orphanage.", "An orphanage was where Tom grew up.", 1),
        ("It can be adjusted.", "Adjustments can be adjusted.", 1),
        ("Tom checked the gas.", "To check the gas, checking is what Tom did.", 2),
        ("That is what I want.", "This is what I need.", 0),
        ("Dogs chase dogs.", "Dogs are chased by dogs.", 0),
        ("I want something to eat.", "I would like to eat something.", 0),
    ],
)
def test_clumsy_turns_are_counted_if_they_are_new(source, candidate, turns):
    assert clumsiness.count(Reading(source), Reading(candidate)) == turns
