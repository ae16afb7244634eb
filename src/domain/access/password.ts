import { z } from 'zod';

export const passwordSchema = z.string().min(8, 'A password has at least 8 characters.').max(1024);
