"""The closed classes of English words that the guards reason with, and a crude stemmer."""

import functools

import regex


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = words("a an the")
POSSESSIVES = words("my your our their its")
DETERMINERS = ARTICLES | POSSESSIVES | words("his her this that these those some any each every")
SUBJECTS = words("i you he she it we they")
OBJECTS = words("me him her us them it")
PRONOUNS = (
    SUBJECTS
    | OBJECTS
    | words(
        "mine yours hers ours theirs myself yourself himself herself itself ourselves themselves "
        "someone somebody something anyone anybody anything everyone everybody everything there "
        "here nobody nothing one ones"
    )
)
COPULAS = words("am is are was were be been being")
AUXILIARIES = COPULAS | words(
    "do does did have has had can could will would shall should may might must"
)
QUESTION_WORDS = words("what which who whom whose when where why how")
PREPOSITIONS = words(
    "about above across after against along among around as at before behind below beside between "
    "by during for from in inside into near of on onto outside over per than through to toward "
    "towards under until till upon via with within without"
)
COORDINATORS = words("and or nor but versus vs &")
SUBORDINATORS = words("if when while because since although though unless whether once whenever")
NEGATIONS = words("no not never none neither nobody nothing nowhere without")
TIMES = words("today tomorrow yesterday tonight now later soon again often always daily")

# Words that frame a request or shade it, and come and go in a faithful rewording.
_FRAMING = words(
    "please kindly tell know let want wanted like need needs needed wish help able possible way "
    "ways best good some really very just so too also quite actually exactly currently still yet "
    "already ever even then now right all both much many more such own up out off down back well "
    "kind sort type thing things going got hey hi hello ok okay oh yes yeah thanks eg ie etc else "
    "true think lot lots totally completely absolutely simply "
    "wondering wonder 's o'clock person people other another either only"
)
FUNCTION_WORDS = (
    DETERMINERS
    | PRONOUNS
    | AUXILIARIES
    | QUESTION_WORDS
    | PREPOSITIONS
    | COORDINATORS
    | SUBORDINATORS
    | NEGATIONS
    | _FRAMING
)
# Verbs that may stand in for a fuller one, or be left out.
LIGHT_VERBS = words(
    "get gets getting make makes made go goes went take takes took give gave put come came find "
    "show see use used using keep keeps doing done having say said called located feel named"
    " known"
)
IMPERATIVES = words(
    "accept activate add adjust allow alert apply arrange ask avoid be begin block book bring buy "
    "calculate call cancel change check choose clean clear click close come compare confirm "
    "connect contact continue convert copy create cut decrease define delete describe dial disable "
    "disconnect display download drive drop eat edit enable enter erase explain fetch fill find "
    "finish fix flip follow forget freeze get give go hand hang help hold hurry identify include "
    "increase inform insert install keep launch leave lend let list listen locate lock log look "
    "lower make meet move mute name navigate notify open order pass pause pay pick place play "
    "press print provide pull push put quit raise rate read recommend remember remind remove renew "
    "repeat replace report request reserve reset restart resume return roll run save say schedule "
    "search see select sell send set share show shut sign sit skip slow speak spell stand start "
    "stay stop submit suggest switch sync take talk teach tell terminate text throw track transfer "
    "translate try turn unlock update upgrade use verify wait wake wash watch write"
)

_SUFFIX = regex.compile(r"(?<=\p{L}{3})(?:ies|ied|ing|ed|es|(?<!s)s|ly|e|y)$")
_DOUBLED_LETTER = regex.compile(r"(?<=\p{L}{2})(\p{L})\1$")


@functools.lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """The same for most of a word's inflections. Numbers and symbols stay as they are."""
    return _DOUBLED_LETTER.sub(r"\1", _SUFFIX.sub("", word)) if word.isalpha() else word
