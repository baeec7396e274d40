const FREE_SHIPPING_FROM = 5000;
const SHIPPING = 499;

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}

export function total(items) {
  const amount = subtotal(items);
  return amount >= FREE_SHIPPING_FROM ? amount : amount + SHIPPING;
}
