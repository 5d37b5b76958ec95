"""How much input Vagus takes. Each limit is far above what real use brings."""

MESSAGE_CHARS = 1_000_000  # a longer message still counts, but its tone is not read
NAME_CHARS = 1_000  # sessions, titles, ids and queries
PATH_CHARS = 4_096  # a message's cwd; Linux allows no longer path
TEXT_CHARS = 100_000  # card commands, notes and memories
SIGNAL_BYTES = 100_000  # its data, as JSON
SENSES = 50  # of the host's own
TOKENS = 10**12
OPEN_ITEMS = 20_000
SESSIONS = 1_000
CARD_BYTES = 16 * 2**20
IMPORT_BYTES = 16 * 2**20
SETTINGS_BYTES = 2**20
KEY_PARTS = 16  # of a dotted key in a settings file
NESTING = 64
SCENARIO_LINE_BYTES = 16 * 2**20
SCENARIO_LINES = 5_000_000
REQUEST_BYTES = 32 * 2**20
WORKSPACE_FILES = 500_000
WORKSPACE_FOLDERS = 100_000
GITIGNORE_CHARS = 100_000
WATCHED_FOLDERS = 512
WATCHERS = 16  # in one process
LAST_INSTANT = 221_845_392_000  # the year 9000, in epoch seconds
BUFFERED_MESSAGES = 10_000_000
