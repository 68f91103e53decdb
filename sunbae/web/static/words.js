// All that the page says. Each entry has its English and then its Korean.
import { preferences } from "./common/state.js";

const LANGUAGES = ["en", "ko"];
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const phrases = {
  // The frame
  screens: [
    { ask: "Ask", search: "Search", coverage: "Coverage", curate: "Curate" },
    { ask: "질문", search: "검색", coverage: "수집 현황", curate: "관리" },
  ],
  mainMenu: ["Main", "주 메뉴"],
  skip: ["Skip to the content", "본문으로 건너뛰기"],
  theme: ["Light / dark", "밝게 / 어둡게"],
  loading: ["Loading…", "불러오는 중…"],
  tryAgain: ["Try again", "다시 시도"],
  details: ["Details", "자세한 내용 (영어)"],
  close: ["Close", "닫기"],
  cancel: ["Cancel", "취소"],
  delete: ["Delete", "삭제"],
  send: ["Send", "보내기"],
  table: ["Table", "표"],
  copyCode: ["Copy code", "코드 복사"],
  copyLink: ["Copy link", "링크 복사"],
  copied: ["Copied", "복사했습니다"],
  copyFailed: ["Could not copy", "복사하지 못했습니다"],
  errors: [
    {
      0: "Sunbae cannot be reached. Check your connection and try again.",
      400: "Sunbae could not use that. Check what you entered.",
      401: "You need to sign in again.",
      403: "You are not allowed to do that.",
      404: "That is no longer there.",
      413: "That is too long. Please shorten it.",
      422: "Sunbae could not use that. Check what you entered.",
      429: "There are too many questions. Ask again in a minute.",
      500: "Something went wrong. Try again, or tell whoever runs Sunbae.",
      503: "Sunbae cannot do that right now. Try again later.",
    },
    {
      0: "Sunbae에 연결할 수 없습니다. 연결을 확인하고 다시 시도해 주세요.",
      400: "요청을 처리할 수 없습니다. 입력한 내용을 확인해 주세요.",
      401: "다시 로그인해 주세요.",
      403: "권한이 없습니다.",
      404: "더 이상 없는 항목입니다.",
      413: "내용이 너무 깁니다. 줄여 주세요.",
      422: "요청을 처리할 수 없습니다. 입력한 내용을 확인해 주세요.",
      429: "질문이 너무 많습니다. 1분 뒤에 다시 물어봐 주세요.",
      500: "문제가 생겼습니다. 다시 시도하거나 운영자에게 알려 주세요.",
      503: "지금은 처리할 수 없습니다. 잠시 뒤에 다시 시도해 주세요.",
    },
  ],

  // Signing in
  signIn: ["Sign in", "로그인"],
  signOut: ["Sign out", "로그아웃"],
  signInTitle: ["Sign in to Sunbae", "Sunbae에 로그인"],
  signInWithSlack: ["Sign in with Slack", "Slack으로 로그인"],
  signInGives: [
    "You get the same answers as in a direct message with Sunbae, your private channels included.",
    "참여 중인 비공개 채널까지 포함해, Sunbae와의 다이렉트 메시지와 같은 답을 받습니다.",
  ],
  accessToken: ["Access token", "접속 토큰"],
  tokenHint: ["Your personal token or the company's shared one, from whoever runs Sunbae.", "운영자에게 받은 개인 토큰이나 회사 공용 토큰을 입력하세요."],
  personalTokenHint: [
    "A personal token adds your private channels. Whoever runs Sunbae can make you one.",
    "개인 토큰이 있으면 참여 중인 비공개 채널도 볼 수 있습니다. 운영자에게 요청하세요.",
  ],
  wrongToken: ["That token is wrong, or no longer works.", "토큰이 틀렸거나 더 이상 쓸 수 없습니다."],
  continue: ["Continue", "계속"],
  continueWithout: ["Continue without signing in", "로그인하지 않고 계속"],
  sharedToken: ["Shared token", "공용 토큰"],
  sharedTokenGives: ["You see what everyone in the company may see.", "회사 구성원 모두에게 공개된 자료만 보입니다."],
  signInFailures: [
    {
      ended: "Your session has ended. What you typed is kept.",
      expired: "That sign-in took too long, or was used already. Please start again.",
      cancelled: "Sign-in was cancelled.",
      workspace: "That is another Slack workspace. Sign in with your company's.",
      account: "This account gets no answers. If you have only just joined, try again after the next sync.",
      slack: "Slack could not confirm who you are. Try again, or tell whoever runs Sunbae.",
    },
    {
      ended: "로그인이 만료되었습니다. 입력하던 내용은 남아 있습니다.",
      expired: "로그인 시간이 지났거나 이미 쓴 요청입니다. 처음부터 다시 해 주세요.",
      cancelled: "로그인을 취소했습니다.",
      workspace: "다른 Slack 워크스페이스입니다. 회사 워크스페이스로 로그인해 주세요.",
      account: "이 계정으로는 이용할 수 없습니다. 방금 합류했다면 다음 동기화 뒤에 다시 시도해 주세요.",
      slack: "Slack에서 본인 확인을 하지 못했습니다. 다시 시도하거나 운영자에게 알려 주세요.",
    },
  ],

  // Conversations
  conversation: ["Conversation", "대화"],
  conversations: ["Conversations", "대화 목록"],
  newConversation: ["New conversation", "새 대화"],
  today: ["Today", "오늘"],
  noConversations: ["Your conversations will be listed here.", "나눈 대화가 여기에 표시됩니다."],
  noBrowserConversations: ["This browser's conversations will be listed here.", "이 브라우저에서 나눈 대화가 여기에 표시됩니다."],
  deleteConversation: ["Delete this conversation?", "이 대화를 삭제할까요?"],
  deleteWarning: [
    (title) => `“${title}” will be deleted, with its answers and your votes.`,
    (title) => `“${title}” 대화와 그 답변, 평가가 모두 삭제됩니다.`,
  ],
  conversationGone: ["This conversation was deleted, or is someone else's.", "삭제되었거나 다른 사람의 대화입니다."],
  notYours: ["This conversation was held in another browser, so you can only read it.", "다른 브라우저에서 나눈 대화라 읽기만 할 수 있습니다."],
  welcomeTitle: ["What would you like to know?", "무엇이 궁금하세요?"],
  welcome: [
    "Ask about your company's Notion, Slack and code, in Korean or English. Every claim comes with its source.",
    "회사의 Notion, Slack, 코드에 대해 한국어나 영어로 물어보세요. 모든 답에는 출처가 붙습니다.",
  ],
  suggestions: ["Suggestions", "추천"],
  findingSuggestions: ["Finding questions to try…", "물어볼 만한 질문을 찾는 중…"],
  noSuggestions: ["To see what there is to ask about, open", "무엇을 물어볼 수 있는지 확인하려면:"],

  // Asking
  question: ["Question", "질문 입력"],
  askAnything: ["Ask a question", "질문을 입력하세요"],
  followUp: ["Ask a follow-up", "이어서 물어보세요"],
  ask: ["Ask", "물어보기"],
  askAgain: ["Ask again", "다시 묻기"],
  stop: ["Stop", "중단"],
  stopped: ["Stopped.", "중단했습니다."],
  stages: [
    { waiting: "Looking into it…", searching: "Searching…", writing: "Writing the answer…", checking: "Checking it against the sources…" },
    { waiting: "찾아보고 있습니다…", searching: "검색하고 있습니다…", writing: "답변을 쓰고 있습니다…", checking: "출처와 대조하고 있습니다…" },
  ],
  working: ["Looking into it", "찾아보기"],
  searchingFor: [(label, query) => `${label} for “${query}”`, (label, query) => `${label}: “${query}”`],
  stepCount: [(count) => plural(count, "step"), (count) => `찾아본 과정 ${count}단계`],
  planFirst: ["Show a plan first", "계획 먼저 보기"],
  plan: ["Plan", "계획"],
  approve: ["Approve", "승인"],
  removeStep: ["Remove this step", "이 단계 빼기"],
  planGone: ["This plan is no longer waiting. Please ask again.", "이미 끝난 계획입니다. 다시 물어봐 주세요."],

  // Answers
  trust: [
    {
      verified: ["Verified", "A colleague confirmed this answer."],
      judged: ["Checked", "A model compared each claim with its source."],
      unjudged: ["Partly checked", "Only its figures, commands and links were checked."],
      quoted: ["Quoted", "Taken from the sources. No model wrote it."],
      not_found: ["Not found", "Nothing that you can read answers this."],
    },
    {
      verified: ["검증됨", "동료가 확인한 답변입니다."],
      judged: ["대조 완료", "모델이 각 문장을 출처와 대조했습니다."],
      unjudged: ["일부만 확인", "수치, 명령어, 링크만 확인했습니다."],
      quoted: ["인용", "모델이 쓰지 않고 출처에서 그대로 가져왔습니다."],
      not_found: ["찾지 못함", "볼 수 있는 자료에는 답이 없습니다."],
    },
  ],
  degraded: [
    "Sunbae had to do without a model or part of its search, so this answer may be incomplete.",
    "모델이나 검색 일부를 쓰지 못해 답이 완전하지 않을 수 있습니다.",
  ],
  answerWithheld: [
    "This answer is hidden, because one of its sources was deleted or is no longer open to you.",
    "출처가 삭제되었거나 볼 권한이 없어져 이 답변을 표시하지 않습니다.",
  ],
  askPeople: [(people) => `You could ask ${people}.`, (people) => `${people} 님께 물어보세요.`],
  askThere: [(place) => `You could ask in ${place}.`, (place) => `${place}에 물어보세요.`],
  askAnyone: ["You could ask your team lead, or in your team's channel.", "팀 리더나 팀 채널에 물어보세요."],
  sources: ["Sources", "출처"],
  closest: ["Closest", "가장 가까운 문서"],
  citation: [(number, title) => `Source ${number}: ${title}`, (number, title) => `출처 ${number}: ${title}`],
  passage: ["Passage", "본문"],
  openSource: ["Open the source", "원문 열기"],
  onOrBefore: [(day) => `by ${day}`, (day) => `${day} 이전`],
  copyAnswer: ["Copy", "복사"],
  helpful: ["Helpful", "도움이 됐어요"],
  notHelpful: ["Not helpful", "도움이 안 됐어요"],
  reason: ["What was wrong or missing?", "무엇이 틀렸거나 빠졌나요?"],
  voteIsShared: ["Curators see this question and your reason.", "이 질문과 이유는 큐레이터에게 전달됩니다."],
  skipReason: ["Skip", "건너뛰기"],
  thanks: ["Thank you. That is recorded.", "감사합니다. 기록했습니다."],

  // Searching
  searchFor: ["Search for", "검색어"],
  searchEverything: ["Search pages, Slack and code", "문서, Slack, 코드 검색"],
  searchHint: ["Type a few words, a question or an identifier, in Korean or English.", "단어, 질문, 식별자를 한국어나 영어로 입력하세요."],
  filters: [
    { source: "Source", kind: "Kind", channel: "Channel", author: "Author", after: "From", before: "Before" },
    { source: "소스", kind: "종류", channel: "채널", author: "작성자", after: "이 날부터", before: "이 날 전까지" },
  ],
  kinds: [
    { page: "Page", row: "Database row", database: "Database", file: "File", code: "Code", thread: "Thread", conversation: "Messages", person: "Person", answer: "Verified answer" },
    { page: "페이지", row: "데이터베이스 항목", database: "데이터베이스", file: "파일", code: "코드", thread: "스레드", conversation: "메시지", person: "사람", answer: "검증된 답변" },
  ],
  all: ["All", "전체"],
  clearFilters: ["Clear filters", "필터 지우기"],
  daysIn: [(zone) => `Days are in ${zone} time.`, (zone) => `날짜는 ${zone} 기준입니다.`],
  hitCount: [(count) => plural(count, "result"), (count) => `결과 ${count}개`],
  moreHits: ["Show more", "더 보기"],
  showPassage: ["Show the passage", "본문 보기"],
  match: [(percent) => `${percent}% match`, (percent) => `관련도 ${percent}%`],
  noHits: ["Nothing matches. Try other words.", "검색 결과가 없습니다. 다른 단어로 찾아보세요."],
  noFilteredHits: ["Nothing matches with these filters.", "이 필터에 맞는 결과가 없습니다."],
  unknownValue: [
    { channel: (name) => `No channel that you can read is called “${name}”.`, author: (name) => `Nothing matches by an author called “${name}”.` },
    { channel: (name) => `볼 수 있는 채널 중에 “${name}” 채널이 없습니다.`, author: (name) => `작성자가 “${name}”인 결과가 없습니다.` },
  ],
  didYouMean: ["Did you mean:", "혹시 이것을 찾으세요?"],
  degradedSearch: ["Part of the search is not working, so some results may be missing.", "검색 일부가 동작하지 않아 빠진 결과가 있을 수 있습니다."],

  // Coverage
  coverageLead: ["What Sunbae can answer you from, and what it had to leave out.", "답변에 쓰이는 자료와, 수집하지 못한 자료입니다."],
  noSources: ["Nothing is indexed yet. Whoever runs Sunbae can add a source with “sunbae add”.", "아직 수집한 자료가 없습니다. 운영자가 “sunbae add”로 소스를 추가할 수 있습니다."],
  sourceKinds: [
    { notion: "Notion", "notion-export": "Notion export", slack: "Slack", "slack-export": "Slack export", folder: "Folder", git: "Git", github: "GitHub", unlisted: "" },
    { notion: "Notion", "notion-export": "Notion 내보내기", slack: "Slack", "slack-export": "Slack 내보내기", folder: "폴더", git: "Git", github: "GitHub", unlisted: "" },
  ],
  health: [
    {
      ok: ["Up to date"],
      failed: ["Sync failed", "The last sync failed, so answers from this source may be out of date."],
      overdue: ["Overdue", "This source has missed its scheduled sync, so answers from it may be out of date."],
      unsynced: ["Not synced yet", "No sync of this source has finished yet."],
      unlisted: ["Not in the settings", "This source is no longer synced. The operator can put it back, or delete it with “sunbae remove”."],
    },
    {
      ok: ["최신"],
      failed: ["동기화 실패", "마지막 동기화가 실패해 이 소스의 답이 최신이 아닐 수 있습니다."],
      overdue: ["동기화 지연", "예정된 동기화가 이루어지지 않아 이 소스의 답이 최신이 아닐 수 있습니다."],
      unsynced: ["동기화 전", "아직 끝난 동기화가 없습니다."],
      unlisted: ["설정에 없음", "더 이상 동기화하지 않는 소스입니다. 운영자가 설정에 되돌리거나 “sunbae remove”로 삭제할 수 있습니다."],
    },
  ],
  documents: ["Documents", "문서"],
  skipped: ["Skipped", "건너뜀"],
  failed: ["Failed", "실패"],
  lastSync: ["Last sync", "마지막 동기화"],
  never: ["Never", "없음"],
  leftOut: ["What was left out, and why", "빠진 항목과 이유 (영어)"],
  leftOutCount: [
    { skipped: (count) => `${count} skipped`, failed: (count) => `${count} failed` },
    { skipped: (count) => `${count}개 건너뜀`, failed: (count) => `${count}개 실패` },
  ],
  hiddenReasons: [
    (count) => `${count} not shown, since the reason could name something limited. “sunbae inspect” shows the operator everything.`,
    (count) => `${count}개는 이유에 제한된 자료의 이름이 있을 수 있어 표시하지 않습니다. 운영자는 “sunbae inspect”로 볼 수 있습니다.`,
  ],
  contents: ["Contents", "구성"],
  people: ["People", "사람"],
  partColumns: [["Part", "Documents", "Dates"], ["구분", "문서", "기간"]],
  moreParts: [(count) => `and ${plural(count, "smaller part")}`, (count) => `그 밖에 ${count}개`],
  syncHistory: ["Sync history", "동기화 기록"],
  runColumns: [["Started", "Outcome", "Added", "Updated", "Deleted", "Failed"], ["시작", "결과", "추가", "수정", "삭제", "실패"]],
  outcomes: [
    { done: "Done", failed: "Failed", partial: "One item", unfinished: "Unfinished" },
    { done: "완료", failed: "실패", partial: "항목 하나", unfinished: "끝나지 않음" },
  ],
  threadsByMonth: ["Slack threads by month", "월별 Slack 스레드"],
};

export function language() {
  const wanted = [preferences.get("language"), ...navigator.languages].map((code) => code?.split("-")[0]);
  return wanted.find((code) => LANGUAGES.includes(code)) ?? "en";
}

export const words = new Proxy(phrases, { get: (all, key) => all[key][LANGUAGES.indexOf(language())] });
