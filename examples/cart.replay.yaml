# A scripted model for examples/cart. `npm start` replays it when there is no provider key.
version: 1
replies:
  - text: I'll run the tests first to see the failure.
    tool_calls:
      - { name: shell, input: { command: npm test } }
  - tool_calls:
      - { name: read_file, input: { path: test/cart.test.js } }
      - { name: read_file, input: { path: src/cart.js } }
  - text: The subtotal adds each price once, whatever the quantity.
    tool_calls:
      - name: edit_file
        input: { path: src/cart.js, old_text: sum + item.price, new_text: sum + item.price * item.quantity }
      - { name: shell, input: { command: npm test } }
  - text: subtotal() ignored each item's quantity. It now multiplies by it, and both tests pass.
