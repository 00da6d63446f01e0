#include "core/catalog/table.h"

#include <assert.h>

typedef struct Table {
    struct Table *next;
    const char *name;
    StringList columns;
    RowList rows;
} Table;

struct Row {
    const Table *table;
    StringList cells;
};

const char *data_text(const char *name) {
    const DataFile *file = data_files;
    while (file->name && !str_equal(file->name, name)) {
        file++;
    }
    assert(file->name);
    return (const char *)file->text;
}

RowList table_rows(Context *ctx, const char *name) {
    for (const Table *table = ctx->tables; table; table = table->next) {
        if (str_equal(table->name, name)) {
            return table->rows;
        }
    }

    Table *table = NEW(ctx, Table);
    *table = (Table){.next = ctx->tables, .name = name};
    ctx->tables = table;
    EACH (const char, line, str_split(ctx, data_text(name), "\r\n")) {
        if (line[0] == '#') {
            continue;
        }
        Row *row = NEW(ctx, Row);
        *row = (Row){table, str_fields(ctx, line, '\t')};
        if (table->columns.count) {
            list_add(ctx, &table->rows, row);
        } else {
            table->columns = row->cells;
        }
    }
    return table->rows;
}

const Row *table_find(Context *ctx, const char *name, const char *column, const char *value) {
    EACH (const Row, row, table_rows(ctx, name)) {
        if (str_equal(cell(row, column), value)) {
            return row;
        }
    }
    return NULL;
}

const char *cell(const Row *row, const char *column) {
    if (!row) {
        return NULL;
    }
    size_t index = 0;
    while (index < row->table->columns.count && !str_equal(list_at(row->table->columns, index), column)) {
        index++;
    }
    assert(index < row->table->columns.count);
    return str_or(list_at(row->cells, index), NULL);
}
