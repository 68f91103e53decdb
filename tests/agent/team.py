"""A fictional team, written as a Notion export and a Slack export."""

import json
import zlib

TASKS = (
    ("결제 모듈 교체", "길동", "진행 중"),
    ("검색 속도 개선", "홍길동", "예정"),
    ("로고 수정", "춘향", "예정"),
)
# Each Slack user's id, name and title.
USERS = (("U01", "홍길동", "개발팀장"), ("U02", "성춘향", ""), ("U03", "이몽룡", ""))
PAYMENT_PAGE = "담당자: 홍길동\n\n결제 모듈은 카드사 응답을 3번까지 다시 시도합니다."
PAYMENT_THREAD = (
    ("U03", "결제 모듈에서 오류가 나는데 어디를 봐야 하나요?"),
    ("U02", "저도 결제 모듈 오류 궁금해요!"),
    ("U01", "인증서가 만료됐네요. 갱신했습니다."),
)


def write_notion(folder, tasks=TASKS, pages=()):
    """Write the database 할 일, and `pages`, which are pairs of a title and a body."""

    def named(title):
        return f"{title} {zlib.crc32(title.encode()):032x}"

    (folder / "할 일").mkdir(parents=True)
    lines = ("이름,담당자,상태", *map(",".join, tasks))
    (folder / f"{named('할 일')}.csv").write_text("\n".join(lines), encoding="utf-8")
    rows = [(f"할 일/{named(t)}", t, f"담당자: {who}\n상태: {state}") for t, who, state in tasks]
    for path, title, body in (*rows, *((named(title), title, body) for title, body in pages)):
        (folder / f"{path}.md").write_text(f"# {title}\n\n{body}\n", encoding="utf-8")
    return folder


def write_slack(folder, users=USERS, thread=PAYMENT_THREAD):
    """Write one thread in #dev."""
    (folder / "dev").mkdir(parents=True)
    messages = [
        {"type": "message", "user": user, "text": text, "ts": f"177240960{n}.000000"}
        | {"thread_ts": "1772409600.000000"}
        for n, (user, text) in enumerate(thread)
    ]
    files = {
        "users.json": [
            {"id": id, "name": id.lower(), "profile": {"real_name": name, "title": title}}
            for id, name, title in users
        ],
        "channels.json": [{"id": "C01", "name": "dev", "members": [id for id, _, _ in users]}],
        "dev/2026-03-02.json": messages,
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder
