"""English words and emoji for `tone_of`.

Commas part the phrases, and `{a|b}` stands for each of its choices. Phrases are in lower case,
without apostrophes. The longest phrase that fits a message wins.
"""

from vagus.actors.hormone.tone.kinds import Kind

ENGLISH = {
    Kind.OTHER: """
        no {thanks|thank you|thx|problem|worries}, thanks to, {nice|good} and,
        {thanks|thank you|thx} for {any|reading|using|choosing|contacting|subscribing},
        {thanks|thank you} for your {order|purchase|email|letter|interest|application},
        {you are|youre} an expert, thank {god|goodness|heavens}, {im|all} good, not {sure|only},
        pretty please, good {grief|lord|god}, youre welcome, it was
    """,
    Kind.FILLER: """
        a, an, the, ok, okay, k, oh, ah, aw, aww, wow, whoa, yay, hey, hi, hello, hmm, um, ugh, omg,
        lol, haha, yes, yeah, yep, yup, alright, well, so, so much, very, very much, really, truly,
        pretty, quite, super, such, too, just, simply, totally, completely, absolutely, utterly,
        entirely, actually, honestly, seriously, literally, clearly, obviously, definitely, plain,
        total, complete, utter, absolute, all, at all, a lot, a ton, a bunch, a million, indeed,
        damn, fucking, freaking, bloody, man, dude, mate, buddy, bro, friend, my friend, claude,
        look, looks, looking, sounds, seems, looks like, to me, for me, this time, so far,
        as always, right now, finally, anyway, btw, also, here, there, i think, im afraid, come on,
        wait, wtf, i {tried|ran|tested|checked} {it|that|this}, got it, i see, have, has, been,
        being, even, both, always, the {hell|heck|fuck}, on earth, as usual,
        i {missed|forgot|didnt know|did not know|didnt think of} {that|this|it}, one
    """,
    Kind.THIS: """
        this, that, thats, it, its, these, those, {this|that|the} {fix|patch|change|version},
        {the|that|this} {answer|reply|response|refactor|rewrite}, explanation, solution, suggestion,
        advice, idea, approach, summary
    """,
    Kind.YOU: "you, u, youre, youve, ya",
    Kind.YOUR: "your, ur",
    Kind.BE: "is, are, was, were, r, does, did",
    Kind.NOT: """
        not, no, nope, nah, never, isnt, arent, wasnt, werent, aint, dont, doesnt, didnt, cant,
        cannot, wont, hardly, far from, nothing, none, no longer, no more, without, less than
    """,
    Kind.STILL: "still",
    Kind.AGAIN: "again, once again, yet again, keep, kept",
    Kind.WHY: "why, why would, why do, how could, how come",
    Kind.ABOUT: "for, on, with, adding, fixing, finding, catching, spotting, explaining",
    Kind.GOOD: """
        good, excellent, amazing, superb, outstanding, impressive, incredible, beautiful, elegant,
        clean solution, neat, sweet, splendid, stellar, flawless, magnificent, phenomenal,
        exceptional, terrific, helpful, useful, insightful, clever, smart, genius, legend, the best,
        the goat, a star, a gem, a hero, a wizard, rockstar, lifesaver, life saver, godsend,
        kind of you, so kind, too kind, spot on, spot-on, top notch, top-notch,
        not {bad|half bad|too shabby}, lgtm, yyds, that was {fast|quick}, bingo,
        {much|way|far|a lot} {better|cleaner|clearer|nicer}, {big|huge|great} {help|improvement},
        {love|loved|loving} {it|this|that}, i {love|like} {it|this|that}, im impressed, nice one,
        {works|worked|working} {great|perfectly|beautifully|flawlessly|like a charm|well|nicely},
        {that|this} {worked|helps|helped|fixed it|solved it|did it|did the trick}, nailed it,
        {exactly|just|precisely} what i {wanted|needed|need|meant|asked for|was looking for},
        exactly right, couldnt be better, made my day, chefs kiss, 10/10, 👍, 👏, 💯, 🙌
    """,
    Kind.WRY: "great, perfect, wonderful, brilliant, fantastic, lovely, awesome, nice, marvelous",
    Kind.RIGHT: "right, correct, true, accurate, acceptable, good enough, it at all",
    Kind.WORKS: """
        works, worked, working, fixed, solved, resolved, pass, passes, passed, passing, green,
        merged, compiles, makes sense, helped, helps, feel better, feeling better, clear, faster
    """,
    Kind.THANKS: """
        thanks, thank {you|u}, thankyou, thx, thanx, thnx, tks, ty, tysm, tyvm, cheers,
        {many|big|huge} thanks, {much|greatly} appreciated, appreciate {it|that|this|you},
        {i|i really|i do} appreciate {it|that|this|you}, cant thank you enough, im grateful,
        i cant thank you enough,
        {i|i really|really} appreciate {the|your} {help|work|patience|effort|support}
    """,
    Kind.PRAISE: """
        what {a|an} {great|good|brilliant|excellent} {answer|idea|help},
        {good|great|nice|excellent|amazing|awesome|fantastic|brilliant} {job|work|catch|find|stuff},
        {outstanding|solid|impressive|superb|beautiful|wonderful|stellar|lovely} {job|work},
        {good|great|nice|excellent} {call|point|idea|thinking|answer|fix|refactor|bot},
        {well|nicely|beautifully|perfectly} {done|explained|spotted|put}, kudos, bravo, hats off,
        you {rock|rule|nailed it|crushed it|killed it|did well|did great|outdid yourself},
        {you|youve|you just|you really} saved {me|my day|my life|the day|me hours|me so much time},
        keep up the {good|great} work, proud of you, im {proud|so proud} of you, i love you,
        youre {absolutely|so} right, you {always|really} {make|made} me feel better
    """,
    Kind.BAD: """
        wrong, incorrect, inaccurate, false information, useless, worthless, pointless, unhelpful,
        terrible, horrible, awful, atrocious, pathetic, ridiculous, unacceptable, disappointing,
        stupid, dumb, idiot, idiotic, moron, incompetent, clueless, hopeless, {so|too|being} lazy,
        sloppy, liar, garbage, trash, rubbish, crap, bullshit, nonsense, a mess, worse, much worse,
        worst, a lie, suck, sucks, so annoying, rude, way off, not even close, no good, no help,
        {so|really|very} bad, shut up, made up, {not|isnt|wasnt|arent|not very} {helpful|helping},
        {makes no|doesnt make|doesnt make any} sense,
        wrong {file|branch|answer|function|folder|directory|approach|place|one|thing|version},
        {bad|terrible|awful|poor|horrible|sloppy|useless} {job|work|answer|response|bot},
        {that|this} {didnt|did not} {work|help|fix it|fix anything},
        that {doesnt|does not} {work|help}, {not|isnt} what i {wanted|want|need|needed},
        waste of {time|my time|tokens}, piece of {shit|crap}, {that|this} made {it|things} worse,
        👎, 🖕, 🤬
    """,
    Kind.FAILS: """
        broken, breaks, fails, fail, failed, failing, crash, crashes, crashed, crashing, hangs,
        buggy,
        {doesnt|does not|didnt|did not|wont|dont} {work|compile|build|run|load|start|help|pass},
        {not|isnt|arent} {working|fixed}, nothing {works|changed|happens}, error, errors, exception,
        {same|getting the same|get the same} {error|problem|issue|bug}, segfaults, is down, gone,
        lost, missing, corrupted, slower, another bug, more bugs, on fire
    """,
    Kind.FAULT: """
        broke, misunderstood, misread, misinterpreted, misunderstand, ignored, ignoring, forgot,
        forgotten, forgetting, missed, lied, lying, hallucinated, hallucinating, ruined, wrecked,
        botched, butchered, destroyed, wasted, wasting, breaking, ruining, destroying, failed to,
        {messed|screwed|fucked|messing|screwing|mixed} {|it|this|that|things} up,
        {made|making} {that|this|it|things|stuff} up, {made|making} {it|things} worse, let me down,
        {made|making} {a|another|the same} {mistake|mess}, making the same mistakes,
        introduced a bug, {got|did|have|getting|doing} {it|this|that} {wrong|all wrong|backwards},
        hurt my feelings,
        {didnt|did not|never|havent|didnt even} {listen|read|follow|fix|fixed|answer|test|do what},
        {dont|do not|never} {listen|understand me|get it}, {not|arent|not even} listening,
        {edited|changed|modified|deleted|used|picked} the wrong,
        {deleted|overwrote|wiped|erased} my, {deleted|wiped} all my, {werent|were not} supposed to,
        {shouldnt|should not} have {done|touched}, repeating yourself, going in circles,
        have no {idea|clue}
    """,
    Kind.HARM: """
        delete, deleted, deleting, removed, removing, changing, overwrite, overwrote, overwriting,
        erase, erased, wiped, wiping, reverted, reverting, break, ignore, lie, forget, skipped,
        skipping, guessing, interrupting, touched, touching
    """,
    Kind.BLAME: """
        {not|isnt|wasnt} what i {asked|said|meant|told you|requested}, {not|isnt} what we agreed,
        how many times {do i have to|do i need to|must i} {tell|say|repeat|ask|explain|remind},
        how many times have i {told|said|asked}, i {already|just} told you, ive already told you,
        i told you {not to|already|twice}, i {didnt|did not|never} {ask|asked|tell|told} you to,
        i {didnt|did not|never} {ask|asked} for {that|this}, who {told|asked} you to,
        {stop|quit} {guessing|lying|hallucinating|apologizing|apologising},
        {stop|quit} {ignoring me|ignoring my|wasting my},
        {stop|quit} {making things up|making stuff up|repeating yourself|breaking things},
        are you {stupid|dumb|blind|deaf|an idiot|even listening|even reading|even trying},
        {did|do|can} you even {read|listen|test|try|look|understand},
        {what is|whats} wrong with you,
        what the {hell|fuck|heck} {are you doing|did you do|have you done},
        wtf {are you doing|did you do}, {fuck|screw|damn} you, fuck off, i hate you,
        you had one job, shame on you, {im|i am|im so|im very|im really} disappointed {in|with} you,
        {thanks|thank you} for nothing,
        {thanks|thank you} for {breaking my|ruining|wasting|destroying|deleting my},
        {thanks|thanks a lot|thank you} for breaking {the build|everything|prod|production},
        {great|good|nice} {job|work} {breaking my|breaking the build|ruining|wasting|destroying}
    """,
    Kind.ASK: "what, whats, how, which, where, when, who, is there, are there, any idea, any ideas",
    Kind.REQUEST: """
        please, pls, plz, {can|could|would|will} {you|u|we}, i {need|want}, id like, lets, let me,
        add, fix, make, run, create, update, change, rename, remove, revert, move, commit, push,
        merge, ship, deploy, do, go, continue, proceed, next, check, find, explain, help me, give,
        use, try, put, apply, implement, refactor, convert, test, open, list, build, install,
        review, send, tell me, show me, {write|show|print} {a|an|the|some|tests}, look {at|into},
        keep going, carry on, on to
    """,
    Kind.IF: """
        if, unless, whether, suppose, imagine, pretend, assume, in case, maybe, perhaps, hopefully,
        i hope, i wish, would, should, might, make sure, ensure, until, once, whenever, when you
    """,
    Kind.REPORT: """
        say, says, said, saying, told me, tells me, wrote, writes, replied, reply, respond,
        asked me, translate, proofread, rephrase, reword, rewrite, classify, write, draft, print,
        prints, show, shows, display, displays, email, letter, transcript, sentence, lyrics, yelled,
        texted, thinks
    """,
    Kind.SOUR: """
        {oh|just|thats just|ugh} {great|wonderful|brilliant|fantastic|lovely}, yeah right, gee,
        {thanks|thank you|thx} {anyway|anyways|though|for trying}, i guess, in advance,
        ahead of time, nice try, as if, / s, sarcasm, ill do it myself, never mind, nevermind,
        forget it, ill pass, no need, whatever, 🙄, 😒, 🙃, 😑, 🤦, 😡, 😠, 🤡, 😤
    """,
    Kind.SORRY: """
        sorry, oops, whoops, my {bad|mistake|fault}, i {was|am} wrong, i {meant|misread|mistyped},
        i {gave|sent|pasted} {you the|the} wrong, just kidding, jk
    """,
    Kind.AND: "and, now, then, because, since",
    Kind.BUT: "but, however, except, although, though, unfortunately, sadly",
}
