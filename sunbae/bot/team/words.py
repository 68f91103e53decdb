"""What the bot says about hand-offs, curation, corrections and the digest, in each language."""

from index.text.language import Translations
from sunbae.bot.words import FixedText


class TeamPhrase(FixedText):
    """The texts of buttons, forms and notices.

    A form's title and its button take at most 24 characters.
    """

    ASK_PERSON = Translations(en="Ask {}", ko="{} 님께 물어보기")
    ASK_COLLEAGUE = Translations(en="Ask a colleague", ko="동료에게 물어보기")
    OFFER = Translations(en="Shall I ask a colleague for you?", ko="동료에게 대신 물어볼까요?")
    WHOM = Translations(en="Whom to ask", ko="물어볼 사람")
    SENT_TEXT = Translations(
        en="Your question. They see this and your name, nothing else.",
        ko="질문 (이 내용과 이름만 전달됩니다)",
    )
    SHARING = Translations(en="Sharing", ko="공유")
    MAY_SHARE = Translations(
        en="The question and its reply may be kept for everyone",
        ko="질문과 답변을 모두가 볼 수 있게 남겨도 됩니다",
    )
    ONLY_ASKER = Translations(
        en="Only the person who asked can pass the question on.",
        ko="질문한 분만 전달할 수 있습니다.",
    )
    REPEATED = Translations(
        en="They have had this question already.", ko="이미 이 질문을 받은 분입니다."
    )
    BUSY = Translations(
        en="They have had enough questions for today. Choose someone else.",
        ko="오늘 질문을 많이 받은 분입니다. 다른 분을 골라 주세요.",
    )
    HANDED_OFF = Translations(
        en="I have asked {}, and will post the reply here.",
        ko="{} 님께 전달했습니다. 답이 오면 여기에 올릴게요.",
    )
    REQUEST = Translations(
        en="{} has a question that you may be able to answer:",
        ko="{} 님이 도움을 요청했습니다:",
    )
    REPLY = Translations(en="Reply", ko="답변하기")
    DECLINE = Translations(en="Decline", ko="사양하기")
    YOUR_REPLY = Translations(
        en="Your reply. It is posted, with your name, where they asked.",
        ko="답변 (질문이 올라온 곳에 이름과 함께 게시됩니다)",
    )
    CONSENT = Translations(
        en="A curator may make this a verified answer",
        ko="큐레이터가 검증된 답변으로 등록해도 됩니다",
    )
    YOU_REPLIED = Translations(en="You replied. Thank you.", ko="답변해 주셔서 감사합니다.")
    YOU_DECLINED = Translations(en="You declined.", ko="사양했습니다.")
    NOT_WAITING = Translations(en="This question is no longer waiting.", ko="이미 끝난 질문입니다.")
    REPLIED = Translations(en="{}, {} has replied to “{}”:", ko="{} 님, {} 님이 “{}”에 답했습니다:")
    DECLINED = Translations(
        en="{}, {} cannot answer “{}” this time.",
        ko="{} 님, {} 님은 이번에 “{}”에 답하기 어렵다고 합니다.",
    )
    OFFERED = Translations(
        en="{} has answered “{}”, and agrees to its becoming a verified answer:",
        ko="{} 님이 “{}”에 답했고, 검증된 답변으로 등록하는 데 동의했습니다:",
    )

    VERIFY = Translations(en="Verify", ko="검증")
    MARK = Translations(en="Mark a source", ko="출처 관리")
    SAVE = Translations(en="Save", ko="저장")
    QUESTION = Translations(en="Question", ko="질문")
    ALSO = Translations(
        en="Other wordings, such as a translation, one on a line",
        ko="같은 질문의 다른 표현이나 번역 (한 줄에 하나씩)",
    )
    ANSWER = Translations(en="Answer", ko="답변")
    RESTS_ON = Translations(en="It rests on", ko="근거 문서")
    FOR_EVERYONE = Translations(
        en="Also give it outside this conversation", ko="이 대화 밖에서도 이 답변을 씁니다"
    )
    LIMITED = Translations(
        en="Only those who can read the conversation that it came from will get it.",
        ko="원래 대화를 볼 수 있는 사람에게만 제공됩니다.",
    )
    SOURCE = Translations(en="Document", ko="문서")
    ACTION = Translations(en="What to do", ko="할 일")
    PIN = Translations(en="Put it first for this question", ko="이 질문에 맨 먼저 보여 주기")
    DEMOTE = Translations(en="Rank it below other documents", ko="다른 문서보다 뒤로 보내기")
    SUPERSEDE = Translations(en="Replace it with the link below", ko="아래 링크의 문서로 대체하기")
    CLEAR = Translations(en="Remove its marks", ko="표시 지우기")
    OTHER_LINK = Translations(
        en="The link of its successor, or of another document to put first",
        ko="대체할 문서, 또는 맨 먼저 보여 줄 다른 문서의 링크",
    )
    ONLY_CURATORS = Translations(en="Only a curator can do that.", ko="큐레이터만 할 수 있습니다.")
    TOO_OLD = Translations(
        en="I no longer have that answer. Please ask again.",
        ko="보관 기간이 지난 답변입니다. 다시 물어봐 주세요.",
    )
    VERIFIED = Translations(
        en="Verified. Whoever asks “{}” now gets this answer.",
        ko="검증했습니다. 이제 “{}”에는 이 답변을 드립니다.",
    )
    MARKED = Translations(
        en="Saved. It applies from now on.", ko="저장했습니다. 지금부터 적용됩니다."
    )
    NOT_DONE = Translations(en="That did not work. {}", ko="처리하지 못했습니다. {}")
    STALE = Translations(
        en="Your verified answer to “{}” is no longer given, because {}. Does it still hold?",
        ko="“{}”에 대해 검증하신 답변을 더 이상 제공하지 않습니다. {} 여전히 맞는지 확인해 주세요.",
    )
    CHANGED = Translations(en="its source has changed", ko="근거 문장이 바뀌었습니다.")
    REMOVED = Translations(en="its source is gone", ko="근거 문서가 없어졌습니다.")
    SUPERSEDED = Translations(en="its source is superseded", ko="근거 문서가 대체되었습니다.")
    EXPIRED = Translations(en="it is six months old", ko="검증한 지 6개월이 지났습니다.")
    REVIEW = Translations(en="Review and confirm", ko="검토하고 확인")
    REMOVE = Translations(en="Remove it", ko="삭제")
    ANSWER_REMOVED = Translations(en="The verified answer is removed.", ko="답변을 삭제했습니다.")

    CORRECTION = Translations(en="A correction to my answer above.", ko="위 답변을 바로잡습니다.")
    NOW_SAYS = Translations(en="{} now says:", ko="{} 문서가 이렇게 바뀌었습니다:")
    NO_LONGER_SAYS = Translations(
        en="{} no longer says what I told you.",
        ko="{} 문서에서 답변의 근거가 된 내용이 빠졌습니다.",
    )
    SOURCE_GONE = Translations(
        en="One of its sources is no longer available, so it may not hold.",
        ko="출처 하나가 없어져서 답변이 더는 맞지 않을 수 있습니다.",
    )

    DIGEST = Translations(en="What has changed since {}", ko="{} 이후 바뀐 내용")
    NEW = Translations(en="new", ko="새 문서")
    MORE = Translations(en="and {} more", ko="외 {}개")
