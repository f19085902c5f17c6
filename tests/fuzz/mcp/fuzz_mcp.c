/* The input is read as a schema, a page of tools, a result and a server's entry. Bytes from 0x80
 * on stand for quoted keywords, which a fuzzer would take long to find. */
#include "fuzz.h"

#include "base/utf8.h"
#include "mcp/client/extras.h"
#include "mcp/client/listing.h"
#include "mcp/client/spec.h"
#include "mcp/tools/content.h"
#include "tools/core/arguments.h"
#include "tools/core/portable_schema.h"

static const char *const keywords[] = {
    "properties",
    "required",
    "type",
    "array",
    "object",
    "integer",
    "items",
    "prefixItems",
    "anyOf",
    "allOf",
    "$ref",
    "#/properties/a",
    "#/allOf/0",
    "a",
    "enum",
    "const",
    "default",
    "minimum",
    "pattern",
    "nullable",
    "additionalProperties",
    "x-mcp-header",
    "tools",
    "name",
    "description",
    "inputSchema",
    "content",
    "text",
    "image",
    "data",
    "resource",
    "blob",
    "resource_link",
    "structuredContent",
    "iVBORw0KGgo=",
    "command",
    "args",
    "env",
    "url",
    "https://u:p@h/",
    "headers",
    "includeTools",
    "timeout",
    "trust",
    "prompts",
    "arguments",
    "resources",
    "uri",
    "messages",
    "contents",
    "instructions",
};

static struct json_object *parse(struct str input)
{
    struct buf text = BUF_INIT;

    for (size_t i = 0; i < input.len; i++) {
        size_t index = (unsigned char)input.ptr[i] - (size_t)0x80;
        if (index < COUNT_OF(keywords))
            buf_addf(&text, "\"%s\"", keywords[index]);
        else
            buf_addc(&text, input.ptr[i]);
    }

    struct json_object *value = json_parse(buf_str(&text), NULL);
    buf_release(&text);
    return value;
}

static void check_schema(struct json_object *value)
{
    struct buf text = BUF_INIT;

    portable_schema_write(value, &text);

    struct json_object *schema = json_parse(buf_str(&text), NULL);
    assert(utf8_valid(buf_str(&text)) && json_is_object(json_get(schema, "properties")));
    json_object_put(arguments_parse(text.ptr, json_text(value), NULL, NULL));
    json_object_put(schema);
    buf_release(&text);
}

static void check_listing(struct json_object *value)
{
    struct json_object *listing = json_object_new_array();
    struct strlist headers = {0};
    size_t bytes = 0;

    mcp_listing_add(listing, value, &bytes, NULL);
    mcp_listing_sort(listing);
    assert(mcp_listing_is_valid(listing));
    for (size_t i = 0; i < json_count(listing); i++) {
        const char *name = json_cstr(json_at(listing, i), "name");
        char *portable = mcp_portable_name(name);
        assert(strlen(portable) < 64);
        mcp_listing_mirror(listing, name, value, &headers);
        free(portable);
    }
    vec_each (header, &headers)
        assert(!strpbrk(*header, "\r\n"));
    strlist_release(&headers);
    json_object_put(listing);
}

static void check_extras(struct json_object *value, struct str typed)
{
    AUTO_PUT struct json_object *extras = mcp_extras_new(value), *list = json_object_new_array();
    AUTO_PUT struct json_object *arguments = json_object_new_object();
    AUTO(buf) text = BUF_INIT;
    size_t bytes = 0;

    mcp_prompts_add(list, value, &bytes, NULL);
    mcp_prompt_hint(json_at(list, 0), &text);
    assert(utf8_valid(json_str(extras, "instructions")) && utf8_valid(buf_str(&text)));
    mcp_prompt_bind(json_at(list, 0), typed, arguments, &text, NULL);
    mcp_resources_add(list, value, &bytes, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct json_object *value = parse(fuzz_input(data, size));
    struct message *message = message_new(ROLE_TOOL, STR(""));
    struct mcp_spec spec;

    check_schema(value);
    check_listing(value);
    check_extras(value, json_str(value, "a"));
    mcp_content_read(value, true, message, NULL);
    mcp_material_read(value, true, message, NULL);
    mcp_spec_read(&spec, &(struct config){.cwd = "/w", .home = "/h"}, value, NULL);
    mcp_spec_release(&spec);
    message_free(message);
    json_object_put(value);
    return 0;
}
