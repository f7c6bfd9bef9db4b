import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphparse.entities import Lexicon
from graphparse.errors import InputError
from graphparse.words import check_size, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Lily's house?", "Lily 's house ?"),
        ("O'Brien's dog can't", "O'Brien 's dog ca n't"),
        ("$1,250.50 at 6:30pm", "$ 1,250.50 at 6:30 pm"),
        ("-18.5°C, 9-5", "-18.5 ° C , 9 - 5"),
        ("ci0 num_salary", "ci0 num_salary"),
        ("Zoe\u0308 свет 打开灯", "Zoe\u0308 свет 打 开 灯"),
    ],
)
def test_words(text, words):
    assert [word.text for word in split_words(text)] == words.split()


@given(st.text(st.characters() | st.sampled_from("'’.,-: 1nts\u0301\x1c")))
def test_every_character_is_in_one_word_at_its_offset(text):
    words = split_words(text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert "".join(word.text for word in words) == "".join(text.split())


def test_limits():
    check_size("a, " * 256)
    check_size("a" * 4000)
    with pytest.raises(InputError, match="257 words; the limit is 256"):
        check_size("a " * 257)
    with pytest.raises(InputError, match="4,001 characters; the limit is 4,000"):
        check_size("a" * 4001)


def test_entities_and_numbers_become_typed_placeholders():
    lexicon = Lexicon({"new york": [("city", "nyc")], "new": [("word", "new")], "boston": [("city", "bos")]})
    text = "New York to Boston or new york by 9"
    words = lexicon.anonymise(text, split_words(text))
    assert [word.text for word in words] == ["city0", "to", "city1", "or", "city0", "by", "number0"]
    assert text[words[0].start : words[0].end] == "New York"
