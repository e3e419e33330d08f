-- A user's session in Neovim, in the folder of the chart "shop". Nothing is ever saved.

local function await(what, condition)
  assert(vim.wait(180000, condition, 10), 'no ' .. what .. ': ' .. vim.inspect(vim.diagnostic.get()))
end

local function type_keys(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'tx', false)
end

local function open(file)
  vim.cmd.edit(file)
  await('server for ' .. file, function()
    return #vim.lsp.get_clients({ bufnr = 0, name = 'helm_validate' }) == 1
  end)
end

local function await_diagnostics(count)
  await(count .. ' diagnostics', function()
    return #vim.diagnostic.get(0) == count
  end)
  return vim.diagnostic.get(0)
end

local function choose(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, title)
    end,
  })
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n')
end

-- A mistake behind characters of several bytes, in a file with CRLF.
open('shop/templates/app.yaml')
vim.bo.fileformat, vim.bo.indentexpr, vim.bo.autoindent = 'dos', '', false
local line = '      initContainers: [{args: ["🙂é"], workingDri: /, name: a, image: "a:1"}]'
type_keys('/containers:<CR>O' .. line .. '<Esc>')
local found = await_diagnostics(1)[1]
assert(found.code == 'unknown-field' and line:sub(found.col + 1, found.end_col) == 'workingDri', vim.inspect(found))
choose('Fix: ')
await_diagnostics(0)
assert(vim.api.nvim_get_current_line() == line:gsub('workingDri', 'workingDir'), text())

-- Two mistakes, and one action for both.
local right = text()
type_keys(':%s/replicas:/replicsa:/<CR>:%s/imagePullPolicy:/imagePullPolcy:/<CR>')
await_diagnostics(2)
choose('Fix all')
await_diagnostics(0)
assert(text() == right, text())

-- Hover, and from a value's use to its line.
type_keys('gg/Values.replicas/e<CR>')
vim.lsp.buf.hover()
await('hover', function()
  return vim.b.lsp_floating_preview ~= nil
end)
local hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, true)
assert(vim.list_contains(hover, '  replicas: 2'), vim.inspect(hover))
vim.lsp.buf.definition()
await('jump', function()
  return vim.api.nvim_get_current_line() == 'replicas: 2'
end)

-- A bad value, and the comment that ignores it.
open('shop/values.yaml')
type_keys('f2Cmany<Esc>')
assert(await_diagnostics(1)[1].code == 'wrong-type')
choose('Ignore')
await_diagnostics(0)
assert(vim.startswith(text(), '# helm-validate:ignore wrong-type\nreplicas: many'), text())

-- A helper, whose file type Neovim does not know by itself.
open('shop/templates/_helpers.tpl')
type_keys('Go{{ if<Esc>')
assert(await_diagnostics(1)[1].code == 'template-syntax')

print('all steps passed')
