"""A player's own speech and actions have a tone. The examples are model-written."""

import pytest

from vagus.actors.hormone.tone import feeling_of, tone_of

KIND = [
    '*I kneel by the fire.* "Thank you for the soup."',
    '*puts the kettle on* "You are so sweet."',
    '"I missed you," I whisper.',
    "“You’re wonderful,” I say softly, and take her hand.",
    'I smile at her. "Thank you, truly."',
    'I lean closer and whisper, "I love you."',
    '"You are amazing." *smiles*',
    '"Well," I say. "Thank you for everything."',
    '*nods* "Thank you." *leaves the room*',
    "*hugs*",
    "*gives you a big hug*",
    "*I gently squeeze her hand.*",
    "*walks over and kisses your forehead* How was the market?",
    "*pats your head*",
    "*抱住你*",
    "（摸摸你的头）",
    "*坐到她身边*“谢谢你等我。”",
    "“谢谢你，”我轻声说。",
]
CRUEL = [
    '*I slam the door.* "You are pathetic."',
    '"I hate you," I snarl.',
    '"You disgust me," I spit.',
    '"You idiot!" I shout.',
    'I glare at him. "You are worthless."',
    '*rolls eyes* "Shut up."',
    "*slaps you*",
    "*I punch him in the face*",
    "*spits on your boots*",
    "*扇了你一巴掌*",
    "我冷冷地说：“你真没用。”",
]
NEITHER = [
    'The innkeeper says, "You are useless."',
    '*The captain turns.* "You are worthless!"',
    '*I watch the guard.* "You are worthless!" he shouts.',
    '*I hide. The guard shouts* "You are worthless!"',
    '*sits down* My boss said "you are useless" today.',
    '"Thank you so much," she says.',
    "*the guard slaps you*",
    "*playfully punches your arm*",
    "*hits the road*",
    "*does not hug you*",
    "*sits down*",
    "他说：“你真没用。”",
    # Talk to a coding agent
    'When I say "thanks" the bot crashes.',
    'I get "You are not allowed to do that."',
    'I run it. "You broke the build." is all that it prints.',
    'I look at the log. "Thank you for installing."',
    '"Thank you" I think is the better label',
    '"You are useless" I added to the list of insults',
    '*Note* "Thank you!" goes in the footer',
    '*Always* "Thank you", never a short form',
    'grep -r "you are useless" src/*hugs*',
    'Rename *.py and *.md to "thanks"',
    '按钮(确认)"谢谢你"改成红色',
]


@pytest.mark.parametrize(("texts", "tone"), [(KIND, "praise"), (CRUEL, "blame"), (NEITHER, None)])
def test_only_the_players_own_speech_and_actions_count(texts, tone):
    assert [text for text in texts if tone_of(text) != tone] == []


def test_the_players_own_feeling_is_heard():
    assert feeling_of('*sinks to the floor* "I feel so alone."') == "distress"
    assert feeling_of('The widow whispers, "I feel so alone."') is None
