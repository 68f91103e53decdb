"""Writes small Notion and Slack exports, by default those of a fictional team."""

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


def write_notion(folder, rows=TASKS, pages=(), database="할 일", columns=("담당자", "상태")):
    """Write a database, unless it has no rows, and `pages`, each a title and a body."""

    def named(title):
        return f"{title} {zlib.crc32(title.encode()):032x}"

    files = [(named(title), title, body) for title, body in pages]
    (folder / database if rows else folder).mkdir(parents=True)
    if rows:
        lines = map(",".join, (("이름", *columns), *rows))
        (folder / f"{named(database)}.csv").write_text("\n".join(lines), encoding="utf-8")
    for title, *cells in rows:
        body = "\n".join(map(": ".join, zip(columns, cells, strict=True)))
        files.append((f"{database}/{named(title)}", title, body))
    for path, title, body in files:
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
