#include "diagnosis/logs/phrases.h"

#include <assert.h>
#include <string.h>

enum { PAIRS = 1 << 16 };

typedef struct Ending {
    const struct Ending *next;
    void *meaning;
    bool starts_word;
} Ending;

// Of a trie.
typedef struct Node {
    struct Node *child, *sibling;
    const Ending *endings;
    uint64_t next_bytes; // the bit of each byte that a child may take, which spares walking them
    size_t gap;          // the longest, for a run of ~
    char byte;
} Node;

struct Phrases {
    Context *ctx;
    Node *roots[PAIRS]; // by a phrase's first two bytes
};

typedef struct {
    const Squeezed *squeezed;
    size_t start;
    PhraseFound *found;
    void *reader;
} Search;

// What web pages, Chinese keyboards and framed tracebacks put in the place of ASCII.
static const struct {
    const char *typeset;
    char plain;
} look_alikes[] = {
    {"\xC2\xA0", ' '}, {"\xE3\x80\x80", ' '}, {"│", ' '},      {"─", ' '},    {"┃", ' '},
    {"‘", '\''},       {"’", '\''},           {"“", '"'},      {"”", '"'},    {"：", ':'},
    {"（", '('},       {"）", ')'},           {"，", ','},     {"；", ';'},   {"。", ';'},
    {"&#x27;", '\''},  {"&#39;", '\''},       {"&quot;", '"'}, {"&lt;", '<'}, {"&gt;", '>'},
};

// Moves `text` past one byte, or past one look-alike.
static char take_plain(const char **text) {
    const char *at = *text;
    bool may_be_typeset = (unsigned char)*at >= 0xC2 || *at == '&';
    for (size_t i = 0; may_be_typeset && i < COUNT_OF(look_alikes); i++) {
        if (*at == *look_alikes[i].typeset && str_starts(at, look_alikes[i].typeset)) {
            *text += strlen(look_alikes[i].typeset);
            return look_alikes[i].plain;
        }
    }
    *text += 1;
    return *at;
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_blank(char c) {
    return (unsigned char)c <= ' ';
}

static void set_bit(uint8_t *bits, size_t at) {
    bits[at / 8] |= (uint8_t)(1U << at % 8);
}

static bool has_bit(const uint8_t *bits, size_t at) {
    return bits[at / 8] & 1U << at % 8;
}

// The rest of a wrapped line starts with a small letter, but so may a label, as in "error:" or "load_model:",
// and so may a complaint.
static bool looks_like_new_line(const char *line) {
    if (str_starts(line, "error ") || str_starts(line, IN_ENGLISH("failed to "))) {
        return true;
    }
    return !is_lower(*line) || line[strspn(line, "abcdefghijklmnopqrstuvwxyz_")] == ':';
}

static bool is_bullet(const char *line) {
    return str_starts(line, "- ") || str_starts(line, "* ") || str_starts(line, "-- ");
}

Squeezed squeeze(Context *ctx, const char *text) {
    size_t size = strlen(text) + 1;
    char *squeezed = ctx_alloc(ctx, size);
    uint8_t *word_starts = ctx_alloc(ctx, size / 8 + 1);
    uint8_t *line_starts = ctx_alloc(ctx, size / 8 + 1);

    size_t length = 0;
    bool follows_space = false; // as a line does that was wrapped between two words
    bool follows_line_end = false;
    for (char previous = ' '; *text;) {
        const char *rest = text;
        char c = take_plain(&text);
        if (!is_blank(c)) {
            squeezed[length] = ascii_lower(c);
            if (is_blank(previous) || (is_lower(previous) && squeezed[length] != c)) {
                set_bit(word_starts, length);
            }
            if (previous == '\n' && !follows_space && looks_like_new_line(rest)) {
                set_bit(line_starts, length);
            }
            if (follows_line_end && is_bullet(rest)) {
                set_bit(line_starts, length);
            }
            follows_space = false;
            follows_line_end = false;
            length++;
        }
        follows_space |= c == ' ';
        follows_line_end |= c == '\n';
        previous = c;
    }
    return (Squeezed){squeezed, length, word_starts, line_starts};
}

static bool is_in_word(char c) {
    return is_lower(c) || is_digit(c);
}

bool is_word_edge(const Squeezed *squeezed, size_t at) {
    if (at == 0 || has_bit(squeezed->word_starts, at)) {
        return true;
    }
    return !is_in_word(squeezed->text[at - 1]) || !is_in_word(squeezed->text[at]);
}

bool is_one_clause(const Squeezed *squeezed, size_t start, size_t end) {
    for (size_t at = start; at < end; at++) {
        char c = squeezed->text[at];
        bool is_full_stop = c == '.' && has_bit(squeezed->word_starts, at + 1);
        if (c == ',' || c == ';' || is_full_stop || has_bit(squeezed->line_starts, at)) {
            return false;
        }
    }
    return !has_bit(squeezed->line_starts, end);
}

bool is_one_identifier(const Squeezed *squeezed, size_t start, size_t end) {
    bool has_underscore = false;
    for (size_t at = start; at < end; at++) {
        char c = squeezed->text[at];
        if (has_bit(squeezed->word_starts, at) || (c != '_' && !is_in_word(c))) {
            return false;
        }
        has_underscore |= c == '_';
    }
    return has_underscore && !has_bit(squeezed->word_starts, end);
}

static size_t pair_at(const char *text) {
    return (size_t)(unsigned char)text[0] << 8 | (unsigned char)text[1];
}

Phrases *phrases_new(Context *ctx) {
    Phrases *phrases = NEW(ctx, Phrases);
    phrases->ctx = ctx;
    return phrases;
}

static uint64_t bit_of(char byte) {
    return (uint64_t)1 << (unsigned char)byte % 64;
}

static Node *child_for(Context *ctx, Node *parent, char byte, size_t gap) {
    for (Node *child = parent->child; child; child = child->sibling) {
        if (child->byte == byte && child->gap == gap) {
            return child;
        }
    }
    Node *child = NEW(ctx, Node);
    *child = (Node){.sibling = parent->child, .gap = gap, .byte = byte};
    parent->child = child;
    parent->next_bytes |= strchr("^#~", byte) ? UINT64_MAX : bit_of(byte);
    return child;
}

void phrases_add(Phrases *phrases, const char *pattern, void *meaning) {
    Context *ctx = phrases->ctx;
    bool starts_word = *pattern == '^';
    const char *text = squeeze(ctx, pattern + starts_word).text;
    assert(strcspn(text, "^#~") >= 2);

    Node **root = &phrases->roots[pair_at(text)];
    if (!*root) {
        *root = NEW(ctx, Node);
    }
    Node *node = *root;
    for (text += 2; *text;) {
        size_t tildes = strspn(text, "~");
        node = child_for(ctx, node, *text, tildes * GAP_PER_TILDE);
        text += tildes ? tildes : 1;
    }

    Ending *ending = NEW(ctx, Ending);
    *ending = (Ending){node->endings, meaning, starts_word};
    node->endings = ending;
}

static void follow(const Search *search, const Node *node, size_t at);

static void follow_gap(const Search *search, const Node *node, size_t at) {
    for (size_t end = at; end <= at + node->gap; end++) {
        char next = search->squeezed->text[end];
        if (node->next_bytes & bit_of(next)) {
            follow(search, node, end);
        }
        if (!next || next == ',' || next == ';') {
            return;
        }
    }
}

// The text up to `at` has led to `node`. The depth is at most that of the longest pattern.
static void follow(const Search *search, const Node *node, size_t at) {
    for (const Ending *ending = node->endings; ending; ending = ending->next) {
        if (!ending->starts_word || is_word_edge(search->squeezed, search->start)) {
            search->found(search->reader, ending->meaning, search->start, at);
        }
    }

    char next = search->squeezed->text[at];
    if (!(node->next_bytes & bit_of(next))) {
        return;
    }
    for (const Node *child = node->child; child; child = child->sibling) {
        if (child->byte == '~') {
            follow_gap(search, child, at);
        } else if (child->byte == '^') {
            if (is_word_edge(search->squeezed, at)) {
                follow(search, child, at);
            }
        } else if (child->byte == '#' ? is_digit(next) : child->byte == next) {
            follow(search, child, at + 1);
        }
    }
}

void phrases_find(const Phrases *phrases, const Squeezed *squeezed, size_t at, PhraseFound *found, void *reader) {
    const Node *root = phrases->roots[pair_at(squeezed->text + at)];
    if (root) {
        follow(&(Search){squeezed, at, found, reader}, root, at + 2);
    }
}
